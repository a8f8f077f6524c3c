// Places that a grant of a folder above them does not open. A name that ends in a slash is a folder.
import { homedir, userInfo } from 'node:os'
import { join, resolve } from 'node:path'
import { Problem } from '../../protocol/problem.ts'
import { childrenOf, isFolder, isWithin, orNothing, real, spellings, statOf, words } from '../paths.ts'

export interface Guarded {
  readonly path: string
  readonly access: 'none' | 'read'
  /** What may stand in for it while it is absent, so that a server cannot create it. */
  readonly standIn?: 'folder' | 'file'
}

const CREDENTIALS = words(`
  .ssh/ .gnupg/ .aws/ .azure/ .kube/ .docker/ .oci/ .terraform.d/ .password-store/ .1password/ .pki/ .mcp-auth/
  .netrc .npmrc .pypirc .pgpass .my.cnf .git-credentials .vault-token .Xauthority .bash_history .zsh_history
  .cargo/credentials.toml .gem/credentials .m2/settings.xml .gradle/gradle.properties .cache/huggingface/token
  .config/gh/ .config/gcloud/ .config/op/ .config/rclone/ .config/sops/ .config/containers/ .config/git/credentials
  .local/share/keyrings/ .local/share/kwalletd/ .mozilla/ .thunderbird/ .config/google-chrome/ .config/chromium/
  .config/BraveSoftware/ .config/microsoft-edge/ .colima/ .orbstack/ Library/Keychains/ Library/Cookies/`)

const HOST_CONFIGS = words(`
  .claude/ .claude.json .cursor/ .codex/ .gemini/ .codeium/ .continue/ .copilot/ .kiro/ .cline/ .vscode/
  .vscode-server/ .lmstudio/ .config/Claude/ .config/Code/ .config/Cursor/ .config/Windsurf/ .config/zed/
  .config/goose/ .config/opencode/ .config/github-copilot/ .config/toolward/ Library/Preferences/`).concat(
  ['Claude', 'Code', 'Cursor', 'Windsurf', 'Google', 'Firefox'].map((app) => `Library/Application Support/${app}/`),
)

/** What the user's shell, desktop or git runs later, outside any sandbox. */
const START_UP = words(`
  .profile .bashrc .bash_profile .bash_login .zshrc .zshenv .zprofile .gitconfig .config/git/ .config/fish/
  .config/autostart/ .config/systemd/ .local/bin/ Library/LaunchAgents/`)

/** Empty, these would be a syntax error or would shadow another file. */
const NO_STAND_IN = /\.(json|xml)$|\.bash_(profile|login)$|_history$|\.Xauthority$/

const SYSTEM_SECRETS = words(`
  /etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/sudoers /etc/sudoers.d /etc/ssh /etc/ssl/private
  /etc/letsencrypt /etc/wireguard /etc/kubernetes /etc/krb5.keytab /etc/NetworkManager/system-connections`)

export const PROJECT_CONFIGS: readonly string[] = words(`
  .mcp.json .vscode/mcp.json .cursor/mcp.json .claude/settings.json .claude/settings.local.json
  .codex/config.toml .gemini/settings.json .roo/mcp.json .kiro/settings/mcp.json`)
const PROJECT_START_UP = ['.git/hooks', '.git/config']
/** Each takes a few mounts, and bubblewrap takes about 3,000. */
const MAX_PROJECTS = 1000

/** The home that HOME names, and the account's own if that is another. */
export function userHomes(): string[] {
  const homes = [homedir(), orNothing(() => userInfo().homedir) ?? homedir()].map(real)
  return [...new Set(homes)].filter((home) => home !== '/')
}

export function guardedPlaces(): Guarded[] {
  const inHome = (names: string[], access: Guarded['access']): Guarded[] =>
    userHomes().flatMap((home) =>
      names.flatMap((name) => {
        const isUnused = name.startsWith('Library/') && process.platform !== 'darwin'
        const standIn = name.endsWith('/') ? 'folder' : NO_STAND_IN.test(name) ? undefined : 'file'
        return isUnused ? [] : spellings(resolve(home, name)).map((path): Guarded => ({ path, access, standIn }))
      }),
    )
  return [
    ...inHome([...CREDENTIALS, ...HOST_CONFIGS], 'none'),
    ...inHome(START_UP, 'read'),
    ...SYSTEM_SECRETS.map((path): Guarded => ({ path, access: 'none' })),
  ]
}

/** The host configs and git hooks that exist in a granted folder, or in a project directly under it. */
export function guardedInProjects(folder: string): Guarded[] {
  const projects = childrenOf(folder)
    .filter(isFolder)
    .map(guardedInProject)
    .filter((places) => places.length > 0)
  if (projects.length > MAX_PROJECTS) {
    const message = `${folder} holds over ${MAX_PROJECTS} projects, too many to shield their git hooks and host configs`
    throw new Problem('SANDBOX_FAILED', message, 'Grant only the projects that the server needs.')
  }
  return [...guardedInProject(folder), ...projects.flat()]
}

function guardedInProject(project: string): Guarded[] {
  const present = (names: readonly string[], access: Guarded['access']): Guarded[] =>
    names.map((name) => join(project, name)).flatMap((path) => (statOf(path) ? { path: real(path), access } : []))
  return [...present(PROJECT_CONFIGS, 'none'), ...present(PROJECT_START_UP, 'read')]
}

/** Says of a path whether only a person, naming it in a flag, may open it to a server. */
export function guardTest(stateDir: string): (path: string, access: 'read' | 'write') => boolean {
  const places = [...guardedPlaces(), { path: real(stateDir), access: 'none' }]
  for (const path of ['/proc', '/sys', '/dev', '/run/user']) places.push({ path, access: 'none' })
  return (path, access) => {
    const target = real(path)
    const names = [...PROJECT_CONFIGS, ...(access === 'write' ? PROJECT_START_UP : [])]
    return (
      names.some((name) => `${target}/`.includes(`/${name}/`)) ||
      places.some((place) => isWithin(target, place.path) && (place.access === 'none' || access === 'write'))
    )
  }
}
