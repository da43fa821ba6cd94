// What the hook and every command may ask, cheaply. `setup.ts` has the operations, which take longer to load.

export { isInstalledHook } from "./command.ts";
export { cliCommand, isWired, missingWiring } from "./record.ts";
export { noteSwitchedOff, switchedOffProblem } from "./switched-off.ts";
