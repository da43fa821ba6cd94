import { openWorkspace } from "@abreast/checkout";
import { watch } from "@abreast/observe";
import { defineCommand } from "citty";
import { usesColour } from "../output/print.ts";

export default defineCommand({
  meta: { name: "watch", description: "Follow the sessions live, with recent refusals and messages; q quits" },
  run() {
    const fullScreen = process.stdout.isTTY === true && process.env.TERM !== "dumb";
    return watch(openWorkspace(), { fullScreen, colour: usesColour() });
  },
});
