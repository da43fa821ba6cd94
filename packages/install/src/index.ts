// What the hook and every command may ask, cheaply. `setup.ts` has the operations, which take longer to load.
export { hookIsCurrentEnough } from "./hook-version.ts";
export { cliCommand, isWired, missingWiring } from "./record.ts";
export { noteSwitchedOff, switchedOffProblem } from "./switched-off.ts";
