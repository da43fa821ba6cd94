import { join, relative } from "node:path";
import { guard } from "@abreast/engine";
import { type Checkout, realPath, worktreeNamed } from "@abreast/git";
import { type Adapter, adapters } from "@abreast/hooks";
import { cliCommand } from "@abreast/install";
import { type CommandFormat, oneLine } from "@abreast/render";

/** How to spell commands for a reader whose shell is in `cwd`. A hook names the reader's client; a command's shell does. */
export function commandFormatFor(checkout: Checkout | undefined, cwd: string, client?: string): CommandFormat {
  if (!checkout) return { cli: "agents", argument: () => undefined };
  const isReader = ({ name, callers, loginShell }: Adapter) =>
    client ? name === client : loginShell && callers(process.env).length > 0;
  return {
    // Most hooks say nothing, and need not read the record.
    get cli() {
      return cliCommand(checkout, adapters.find(isReader));
    },
    argument({ path, worktree = checkout.worktree.name }) {
      const root = worktreeNamed(checkout, worktree)?.root;
      if (!root || oneLine(path) !== path || path.includes("`")) return undefined;
      const fromHere = relative(realPath(cwd), join(root, path));
      return guard().quote(fromHere.startsWith("-") ? `./${fromHere}` : fromHere);
    },
  };
}
