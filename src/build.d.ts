// Supplied by scripts/build.mjs.
declare const VERSION: string
