// Bundles src/ into dist/. `dependencies` stay outside and load lazily; the small libraries on the start-up path
// are devDependencies, bundled because that loads several times faster.
import { execFileSync } from 'node:child_process'
import { chmodSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { build } from 'rolldown'

const { version, dependencies } = JSON.parse(readFileSync('package.json', 'utf8'))
const PAGE = 'src/console/page'
const FONTS = ['inter', 'jetbrains-mono']
const sources = []

async function bundle(input, output, platform = 'node') {
  const built = await build({
    input,
    platform,
    external: Object.keys(dependencies).map((name) => new RegExp(`^${name}(/|$)`)),
    transform: { target: 'es2023', define: { VERSION: JSON.stringify(version) } },
    // The loops that read a result run faster on literals and `const` than on `var`.
    optimization: { inlineConst: { mode: 'all', pass: 3 } },
    // One character outside ASCII would double the memory that a file's source takes.
    output: {
      dir: 'dist',
      topLevelVar: false,
      charset: 'ascii',
      minify: { mangle: false },
      comments: false,
      ...output,
    },
  })
  sources.push(...built.output.flatMap(({ moduleIds = [] }) => moduleIds))
}

rmSync('dist', { recursive: true, force: true })

// A host waits on every start of `run`, so all that it needs is one piece, in the format that Node loads fastest.
const startUp = { name: 'start-up', test: /cli[\\/](program|commands[\\/]run)\.ts$/ }
await bundle({ toolward: 'src/cli/toolward.entry.ts' }, { format: 'cjs', codeSplitting: { groups: [startUp] } })
writeFileSync('dist/package.json', '{ "type": "commonjs" }\n')
chmodSync('dist/toolward.js', 0o755)

const asModules = { entryFileNames: '[name].mjs', chunkFileNames: '[name]-[hash].mjs' }
await bundle({ index: 'src/index.ts' }, asModules)
// The library's declarations. Its public types are written out in full, so they import no package.
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.library.json'], { stdio: 'inherit' })
writeFileSync('dist/types/package.json', '{ "type": "module" }\n')

// Any other NAME.entry.ts runs as a program of its own, from dist/NAME.mjs.
for (const file of readdirSync('src', { recursive: true })) {
  if (/(?<!toolward)\.entry\.ts$/.test(file))
    await bundle({ [basename(file, '.entry.ts')]: join('src', file) }, asModules)
}

await bundle(join(PAGE, 'main.tsx'), { dir: 'dist/console', minify: true }, 'browser')
const fonts = FONTS.map((font) => `node_modules/@fontsource-variable/${font}/files/${font}-latin-wght-normal.woff2`)
for (const file of [join(PAGE, 'index.html'), join(PAGE, 'icon.svg'), ...fonts])
  cpSync(file, join('dist/console', basename(file)))
cpSync(join(PAGE, 'styles'), 'dist/console', { recursive: true })
cpSync('src/scan/model', 'dist', { recursive: true, filter: (file) => !file.endsWith('.ts') })

const packages = [...sources, ...fonts].flatMap(
  (file) => /^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(file)?.[0] ?? [],
)
const notices = [...new Set(packages)].toSorted().map((folder) => {
  const { name, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))
  const texts = readdirSync(folder).filter((file) => /^licen[cs]e/i.test(file))
  return [`${name} (${license})`, ...texts.map((file) => readFileSync(join(folder, file), 'utf8'))].join('\n\n')
})
writeFileSync('dist/THIRD-PARTY-NOTICES.txt', notices.join('\n\n'))
