// `scan --jsonl`: a verdict for each line.
import { parseDocument } from '../../protocol/document.ts'
import { at, isObject, textAt } from '../../protocol/json.ts'
import { explain } from '../../protocol/problem.ts'
import { safeJson } from '../../protocol/visible.ts'
import { ALONE, scanItem } from '../../scan/definitions/index.ts'
import { isFlagging, type Finding } from '../../scan/finding.ts'
import { scanText } from '../../scan/results/index.ts'
import { EXIT } from '../command.ts'
import { readInput } from './input.ts'

export function scanLines(path: string): number {
  let status: number = EXIT.fine
  let output = ''
  for (const [index, line] of readInput(path).split('\n').entries()) {
    if (line.trim() === '') continue
    try {
      const findings = scanLine(line)
      output += `${safeJson({ flagged: findings.some(isFlagging), findings })}\n`
    } catch (error) {
      // The line keeps its place, so that answers stay paired with questions, and it never reads as clean.
      const why = error instanceof SyntaxError ? 'it is not valid JSON' : explain(error)
      output += `${safeJson({ flagged: true, findings: [], error: why })}\n`
      console.error(`toolward: could not scan line ${index + 1}: ${why}`)
      status = EXIT.failed
    }
  }
  process.stdout.write(output)
  return status
}

function scanLine(line: string): Finding[] {
  const { value } = parseDocument(line)
  const [tool, text] = [at(value, 'tool'), textAt(value, 'text')]
  if (!isObject(tool) && text === undefined) throw new Error('it has neither a "tool" object nor a "text" string')
  return [
    ...(isObject(tool) ? scanItem({ kind: 'tool', name: textAt(tool, 'name') ?? '', definition: tool }, ALONE) : []),
    ...(text === undefined ? [] : scanText(text)),
  ]
}
