import { watch } from "@abreast/observe";
import { defineCommand } from "citty";
import { openWorkspace } from "../command-line/arguments.ts";
import { usesColour } from "../output/print.ts";

export default defineCommand({
  meta: { name: "watch", description: "Follow the sessions live, with recent refusals and messages; q quits" },
  run() {
    const fullScreen = process.stdout.isTTY === true && process.env.TERM !== "dumb";
    return watch(openWorkspace(), { fullScreen, colour: usesColour() });
  },
});
