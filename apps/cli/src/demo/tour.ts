import { Actor } from "./actor.ts";
import type { Stage } from "./stage.ts";

/** The story of the demo. Only the agents are scripted: all that they are told comes from the real hook. */
export function tour(stage: Stage): void {
  stage.scene("Setting up a scratch repository with agents init...");
  const hook = stage.set({ "src/cart.ts": "// cart\n", "src/search.ts": "// search\n", "README.md": "# Shop\n" });

  stage.scene("1. An edit claims its file");
  const first = new Actor(stage, hook, "demo-1");
  first.prompt("Add coupons to the cart.");
  first.shell('agents set-task "Add coupons"');
  first.edit("src/cart.ts", "// cart, with coupons\n");

  stage.scene("2. A second session is told of the first, and refused what would harm it");
  const second = new Actor(stage, hook, "demo-2");
  second.prompt("Speed up the search.");
  second.edit("src/search.ts", "// search, indexed\n");
  second.edit("src/cart.ts", "// cart, rewritten\n");
  second.shell('git add -A && git commit -qm "Index"');

  stage.scene("3. A turn that used tools ends with the status box");
  second.stop("The search is indexed.", "without the box");
  const box = second.shell('agents status --task "Speed up the search"');
  second.stop(`The search is indexed.\n${box}`, "with the box, and passes");

  stage.scene("4. Prompts carry only news");
  second.prompt("Thanks. Anything else?");
  const third = new Actor(stage, hook, "demo-3");
  third.prompt("Write the changelog.");
  third.shell(`agents send ${first.name} "Which coupon codes should the changelog list?"`);
  third.prompt("Go on.");

  stage.scene("5. Damage that no hook saw is noticed, and undone");
  stage.action("someone", "runs, in another terminal: git checkout -- src/cart.ts");
  stage.run("git checkout -- src/cart.ts");
  first.shell("cat src/cart.ts");
  first.shell("agents restore src/cart.ts && cat src/cart.ts");

  stage.scene("6. What you see");
  stage.action("you", "run: agents status");
  stage.aside("output", stage.run("agents status"));
  stage.scene("To try it with real agents, run agents init in a checkout of yours.");
}
