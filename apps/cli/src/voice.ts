import { join, relative } from "node:path";
import { oneLine, type Voice } from "@abreast/render";
import { type Checkout, realPath, worktreeNamed } from "./checkout/locate.ts";
import { guard } from "./lazy.ts";
import { cliCommand } from "./wiring/record.ts";

/** How to spell commands for a reader whose shell is in `cwd`. */
export function voiceFor(checkout: Checkout, cwd: string): Voice {
  return {
    // Most hooks say nothing, and need not read the record.
    get cli() {
      return cliCommand(checkout);
    },
    argument({ path, worktree = checkout.worktree.name }) {
      const root = worktreeNamed(checkout, worktree)?.root;
      if (!root || oneLine(path) !== path || path.includes("`")) return undefined;
      const fromHere = relative(realPath(cwd), join(root, path));
      return guard().quote(fromHere.startsWith("-") ? `./${fromHere}` : fromHere);
    },
  };
}
