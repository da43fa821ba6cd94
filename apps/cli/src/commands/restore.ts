import { placesOf, restorable, restore } from "@abreast/engine";
import { renderCopies, renderRestored, usageError } from "@abreast/render";
import { defineCommand } from "citty";
import { callerOf, openWorkspace, sessionFlag } from "../command-line/arguments.ts";
import { commandFormatFor } from "../output/command-format.ts";
import { print } from "../output/print.ts";

export default defineCommand({
  meta: { name: "restore", description: "Undo a loss, a discard or an undo, and keep what others have written since" },
  args: {
    paths: {
      type: "positional",
      required: false,
      description: "Files or folders. With none, list what can be restored",
    },
    all: { type: "boolean", description: "Undo every loss and discard" },
    copy: { type: "string", valueHint: "id", description: "Write this copy from the list, whole" },
    ...sessionFlag,
  },
  run({ args }) {
    const workspace = openWorkspace();
    const places = [...new Set(args._.flatMap((path) => placesOf(workspace, path)))];
    if (args.copy !== undefined && (new Set(args._).size !== 1 || args.all))
      throw usageError("--copy goes with exactly one file.");
    if (places.length === 0 && !args.all) return print(renderCopies(restorable(workspace), Date.now()));

    const request = { places: places.length > 0 ? places : [""], all: args.all === true, copy: args.copy };
    const restored = restore(workspace, callerOf(workspace, args.session), request);
    print(renderRestored(restored, commandFormatFor(workspace.checkout, process.cwd())));
  },
});
