/** A kind of credential that can be told by how it starts. */
export interface Format {
  readonly kind: string
  /** How it starts: at a word that `Tokens.odd` lists, with three characters or more. */
  readonly cues: readonly string[]
  /** What follows the cue. A group, if there is one, ends the match and is the secret; the rest stays readable. */
  readonly rest: RegExp
}

// Nothing follows an open-ended repeat, and a repeat that can fail late is bounded: the cost stays linear.
const TABLE: readonly (readonly [kind: string, cues: string, rest: RegExp])[] = [
  ['github-token', 'ghp_ gho_ ghu_ ghs_ ghr_', /[A-Za-z\d]{30,}/y],
  ['github-token', 'github_pat_', /\w{40,}/y],
  ['gitlab-token', 'glpat- glptt- glrt- gldt-', /[\w-]{20,}/y],
  // A signed link names its key, followed by a date, and is useless without it.
  ['aws-access-key', 'AKIA ASIA', /[A-Z\d]{16}\b(?!(?:%2F|\/)\d{8})/y],
  [
    'aws-secret-key',
    'secret_access_key SECRET_ACCESS_KEY SecretAccessKey secretAccessKey',
    /[\\"' :=]{1,8}([A-Za-z\d/+]{40,})/y,
  ],
  ['azure-key', 'AccountKey= SharedAccessKey=', /([A-Za-z\d/+=]{40,})/y],
  ['anthropic-key', 'sk-ant-', /[\w-]{20,}/y],
  ['openai-key', 'sk-proj- sk-svcacct- sk-admin- sk-or-v1-', /[\w-]{20,}/y],
  ['openai-key', 'sk-', /[A-Za-z\d]{32,}/y],
  ['stripe-key', 'sk_live_ sk_test_ rk_live_ rk_test_', /[A-Za-z\d]{16,}/y],
  ['stripe-key', 'whsec_', /[A-Za-z\d+/]{24,}/y],
  ['slack-token', 'xoxa- xoxb- xoxc- xoxe- xoxp- xoxr- xoxs- xapp-', /\d[A-Za-z\d-]{10,}/y],
  ['slack-webhook', 'hooks.slack.com/services/', /(T\w{6,14}\/B\w{6,14}\/\w{20,})/y],
  ['google-key', 'AIza', /(?:Sy[\w-]{30,}|[\w-]{35}(?![\w+/=]))/y],
  ['google-token', 'ya29. GOCSPX-', /[\w-]{24,}/y],
  ['npm-token', 'npm_', /[A-Za-z\d]{36,}/y],
  ['pypi-token', 'pypi-AgE', /[\w-]{50,}/y],
  ['huggingface-token', 'hf_', /[A-Za-z\d]{34,}/y],
  ['sendgrid-key', 'SG.', /[\w-]{16,32}\.[\w-]{32,}/y],
  ['shopify-token', 'shpat_ shpca_ shppa_ shpss_', /[a-fA-F\d]{32,}/y],
  ['digitalocean-token', 'dop_v1_ doo_v1_ dor_v1_', /[a-f\d]{64}/y],
  ['docker-token', 'dckr_pat_', /[\w-]{20,}/y],
  ['linear-key', 'lin_api_', /[A-Za-z\d]{32,}/y],
  ['notion-token', 'ntn_', /[A-Za-z\d]{40,}/y],
  ['groq-key', 'gsk_', /[A-Za-z\d]{48,}/y],
  ['atlassian-token', 'ATATT3', /[\w=-]{60,}/y],
  ['vault-token', 'hvs.', /[A-Za-z\d]{4}[\w-]{20,}/y],
  ['supabase-key', 'sbp_ sb_secret_', /[\w-]{30,}/y],
  ['xai-key', 'xai-', /[A-Za-z\d]{60,}/y],
  ['perplexity-key', 'pplx-', /[A-Za-z\d]{40,}/y],
  ['replicate-token', 'r8_', /[A-Za-z\d]{37,}/y],
  ['tavily-key', 'tvly-', /(?:dev-|prod-)?[A-Za-z\d]{32,}/y],
  ['figma-token', 'figd_', /[\w-]{36,}/y],
  ['grafana-token', 'glsa_', /[A-Za-z\d]{32}_[a-f\d]{8}/y],
  ['sentry-token', 'sntrys_ sntryu_', /[\w+/=]{60,}/y],
  ['databricks-token', 'dapi', /[a-f\d]{32}(?:-\d)?\b/y],
  ['postman-key', 'PMAK-', /[a-f\d]{24}-[a-f\d]{34}/y],
  ['discord-webhook', 'discord.com/api/webhooks/', /\d{17,20}\/([\w-]{60,})/y],
  ['telegram-token', 'AAE AAF AAG AAH', /(?<=\d{8}:AA.)[\w-]{30,40}(?![\w-])/y],
  ['age-key', 'AGE-SECRET-KEY-1', /[A-Z\d]{58}/y],
  ['jwt', 'eyJ', /[A-Za-z\d]{8,4096}\.eyJ[\w-]{8,16384}\.[\w-]{16,}/y],
  ['bearer-token', 'Bearer', / ((?=[A-Za-z_.-]{0,24}\d)[\w.~+/=-]{24,})/y],
]

export const FORMATS: readonly Format[] = TABLE.map(([kind, cues, rest]) => ({ kind, cues: cues.split(' '), rest }))

/** How a name ends, in any case, when its value is plainly a secret. A pattern's source. */
export const SECRET_ENDING = String.raw`(?:pass(?:w(?:or)?d|phrase)|secret|(?<!(?:page|next|continuation|progress)[_-]?)token|(?:api|access|private|secret)[_-]?key|authorization|credentials?|cookie|(?<![a-z\d])(?:pwd|pass|otp))`
