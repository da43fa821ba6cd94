import { defineCommand } from "citty";
import { Stage } from "../demo/stage.ts";
import { tour } from "../demo/tour.ts";
import { print, usesColour } from "../output/print.ts";

export default defineCommand({
  meta: {
    name: "demo",
    description: "Watch two agents go from one shared file to two pull requests. Needs no client and no key",
  },
  run() {
    const stage = new Stage(print, usesColour());
    try {
      tour(stage);
    } finally {
      stage.remove();
    }
  },
});
