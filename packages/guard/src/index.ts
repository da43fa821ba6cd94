export { analyse } from "./analyse.ts";
export type { Analysis, Effect, Host } from "./analysis.ts";
export { readCodexPatch } from "./codex-patch.ts";
export { quote } from "./quote.ts";
