import { dispatch } from "./command-line/dispatch.ts";
import status from "./commands/status.ts";

export function main(argv: string[]): Promise<void> {
  return dispatch({ Commands: { status } }, argv);
}
