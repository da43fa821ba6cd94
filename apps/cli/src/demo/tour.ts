import { Actor } from "./actor.ts";
import type { Stage } from "./stage.ts";

// The shop is a shell script, so that the demo runs wherever git does.
const CART = `total() {
  echo $(($1 + $2))
}

format() {
  echo "$1 cents"
}
`;

const TEST = `set -e
. ./cart.sh
cents=$(total 250 100)
echo "pass: $(format "$cents")"
`;

/** The story of the demo. Only the agents are scripted: all that they are told comes from the real hook. */
export function tour(stage: Stage): void {
  stage.scene("Setting up a scratch repository and a remote, with agents init...");
  const hook = stage.set({ "cart.sh": CART, "test.sh": TEST });

  stage.scene("1. Two agents edit one file");
  const first = new Actor(stage, hook, "demo-1");
  first.prompt("Add coupons to the cart.");
  first.shell('agents set-task "Add coupons"');
  first.edit("cart.sh", "  echo $(($1 + $2))", "  off=$(coupon)\n  echo $(($1 + $2 - off))");
  const second = new Actor(stage, hook, "demo-2");
  second.prompt("Show prices in dollars.");
  second.edit("cart.sh", 'echo "$1 cents"', "printf '$%d.%02d' $(($1 / 100)) $(($1 % 100))");

  stage.scene("2. A test fails on the other's half-done work, so it tests its own alone");
  second.shell("sh test.sh");
  second.shell("agents run -- sh test.sh", /^pass/);
  const box = second.shell('agents status --task "Show dollars"');
  second.stop(`Prices are in dollars.\n${box}`, "with that box");

  stage.scene("3. You take back one turn, and the rest stays");
  second.prompt("Try euros.");
  second.edit("cart.sh", "'$%d.%02d'", "'%d,%02d EUR'");
  stage.type(`agents undo ${second.name}`);
  stage.type("cat cart.sh");

  stage.scene("4. Each task gets a branch of its own, and nobody switches");
  first.edit("cart.sh", "total() {", "coupon() { echo 50; }\n\ntotal() {");
  first.shell('agents commit --branch coupons -m "Add coupons" && agents push coupons');
  second.prompt("Keep dollars, and open a pull request.");
  second.shell('agents commit --branch dollars -m "Show dollars" && agents push dollars');

  stage.scene("5. A reviewer commits a suggestion, and the agent has it after a pull");
  stage.action("a reviewer", 'pushes to "coupons": coupon() { echo 25; }');
  stage.review("coupons", "cart.sh", (text) => text.replace("echo 50", "echo 25"));
  first.shell("agents pull");
  first.shell("sh test.sh");

  stage.scene("6. What you see");
  for (const command of ["agents status", "git show origin/dollars --format=%s"]) stage.type(command);
  stage.scene("To try it with real agents, run agents init in a checkout of yours.");
}
