export { analyse } from "./analyse.ts";
export type { Analysis, Effect, Host, StashUse } from "./analysis.ts";
export { patchedFiles } from "./codex-patch.ts";
export { quote } from "./quote.ts";
