import { Actor } from "./actor.ts";
import type { Stage } from "./stage.ts";

const CART = `export function total(prices: number[]): number {
  return prices.reduce((sum, price) => sum + price, 0);
}

export function format(cents: number): string {
  return String(cents / 100);
}
`;

const CART_TEST = `import { expect, test } from "bun:test";
import { format } from "@abreast/guard";

test("total", () => expect(total([250, 100])).toBe(350));
test("format", () => expect(Number(format(350))).toBe(3.5));
`;

const TEST_SUMMARY = /^ \d+ (pass|fail)|^ReferenceError/;

/** The story of the demo. Only the agents are scripted: all that they are told comes from the real hook. */
export function tour(stage: Stage): void {
  stage.scene("Setting up a scratch repository with agents init...");
  const hook = stage.set({ "src/cart.ts": CART, "src/cart.test.ts": CART_TEST });

  stage.scene("1. Two agents edit one file");
  const first = new Actor(stage, hook, "demo-1");
  first.prompt("Add coupons to the cart.");
  first.shell('agents set-task "Add coupons"');
  first.edit("src/cart.ts", "sum + price, 0);", "sum + price, 0) - coupon();");
  const second = new Actor(stage, hook, "demo-2");
  second.prompt("Show prices with two decimals.");
  second.edit("src/cart.ts", "String(cents / 100);", "(cents / 100).toFixed(2);");

  stage.scene("2. A test fails on the other's half-done work, so it tests its own alone");
  second.shell("bun test", TEST_SUMMARY);
  second.shell("agents run -- bun test", TEST_SUMMARY);

  stage.scene("3. It commits only its own lines");
  second.shell('git commit -am "Show two decimals"');
  second.shell('agents commit -m "Show two decimals"');
  second.shell("git show", /^[-+] /);

  stage.scene("4. A turn that used tools ends with the status box");
  second.stop("Prices have two decimals.", "without the box");
  const box = second.shell('agents status --task "Format prices"');
  second.stop(`Prices have two decimals.\n${box}`, "with the box, and passes");

  stage.scene("5. Damage that no hook saw is noticed, and undone");
  stage.action("someone", "runs, in another terminal: git checkout -- src/cart.ts");
  stage.run("git checkout -- src/cart.ts");
  first.shell("grep -c coupon src/cart.ts");
  first.shell("agents restore src/cart.ts");

  stage.scene("6. What you see");
  for (const command of ["agents status", `agents diff ${first.name}`]) {
    stage.action("you", `run: ${command}`);
    stage.aside("output", stage.run(command));
  }
  stage.scene("To try it with real agents, run agents init in a checkout of yours.");
}
