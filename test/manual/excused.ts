// The steps of the manual that no walk takes. Each entry is a page, the whole step, and why.
const BY_CI = '.ci/run runs it, and a test cannot run the tests'

export const EXCUSED: [page: string, step: RegExp, reason: string][] = [
  ['README.md', /^npm ci && npm test( +#.*)?$/, BY_CI],
  ['docs/architecture.md', /^npm test( +#.*)?$/, BY_CI],
  ['docs/architecture.md', /^sudo \.ci\/run( +#.*)?$/, 'It is CI itself'],
  ['docs/architecture.md', /^npm run bench$/, 'It asserts nothing, and its figures need an idle machine'],
  ['docs/architecture.md', /^laptop: /, 'It is a drawing'],
  ['docs/ci.md', /^uses: \S+$/, 'Only GitHub runs actions'],
  ['docs/ci.md', /^sudo apt-get .*\nsudo sysctl .*$/, "It changes an Ubuntu runner's kernel settings"],
  ['docs/sandbox.md', /^abi <abi\//, "It is a profile for Ubuntu's kernel"],
  ['docs/scanning.md', /^(python|npx tsx) training\//, 'Refitting needs data that is not in the repository'],
]

export const excuses = ([page, pattern], step) => page === step.page && pattern.test(step.text)
