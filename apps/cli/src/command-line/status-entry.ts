import status from "../commands/status.ts";
import { dispatch } from "./dispatch.ts";

export function main(argv: string[]): Promise<void> {
  return dispatch({ Commands: { status } }, argv);
}
