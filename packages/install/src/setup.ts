export type { HookState } from "./binary.ts";
export { CLIENT_NAMES } from "./clients.ts";
export { diagnose, findingsOf } from "./doctor/diagnose.ts";
export { diagnosisAsJson, diagnosisAsText } from "./doctor/format.ts";
export { unwire } from "./unwire.ts";
export { upgradeHook } from "./upgrade.ts";
export { wire } from "./wire.ts";
