// Real package managers and a real virtual environment, with no registry: the one outside package is a tarball.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { checkoutOn } from "./support/checkout.ts";
import { Machine, PACKAGE_ROOT } from "./support/machine.ts";

const machine = new Machine().withAgents();
const env = {
  PATH: [machine.bin, join(PACKAGE_ROOT, "node_modules/.bin"), process.env.PATH].join(":"),
  XDG_CACHE_HOME: join(machine.root, "cache"),
  CI: "1",
  npm_config_offline: "true",
  npm_config_audit: "false",
  npm_config_update_notifier: "false",
};

const outside = machine.folder({
  "package/package.json": JSON.stringify({ name: "outside", version: "1.0.0" }),
  "package/index.js": 'module.exports = "outside";\n',
});
await outside.must(["tar", "czf", "outside.tgz", "package"], { env });

test.each([
  ["npm", "*", "npm install", "npm ci"],
  ["pnpm", "workspace:*", "pnpm install", "pnpm install --force"],
  ["bun", "workspace:*", "bun install --linker hoisted", "bun install --force --linker hoisted"],
  ["bun", "workspace:*", "bun install --linker isolated", "bun install --force --linker isolated"],
])(
  "a workspace of %s (%s, %s) loads the private tree's packages, and survives an install there",
  async (manager, range, install, reinstall) => {
    const checkout = await checkoutOn(machine, {
      files: {
        ".gitignore": "node_modules\n",
        "outside.tgz": await Bun.file(outside.at("outside.tgz")).bytes(),
        "package.json": JSON.stringify({ name: "root", private: true, workspaces: ["packages/*"] }),
        "pnpm-workspace.yaml": "packages: [packages/*]\n",
        "packages/lib/package.json": JSON.stringify({
          name: "@acme/lib",
          version: "1.0.0",
          bin: { greet: "greet.js" },
        }),
        "packages/lib/index.js": 'module.exports = "committed";\n',
        "packages/lib/greet.js": '#!/usr/bin/env node\nconsole.log(require("./index.js"));\n',
        "packages/app/package.json": JSON.stringify({
          name: "app",
          version: "1.0.0",
          scripts: { show: "node main.js && greet" },
          dependencies: { "@acme/lib": range, outside: "file:../../outside.tgz" },
        }),
        "packages/app/main.js": 'console.log(require("@acme/lib"), require("outside"));\n',
      },
    });
    await checkout.must(["sh", "-c", install], { env });
    await checkout.commitAll();
    checkout.write({ "packages/lib/index.js": 'module.exports = "unfinished";\n' });
    const before = checkout.snapshot();

    const app = checkout.cd("packages/app");
    const show = [manager, "run", "--silent", "show"];
    const inTree = ["agents", "run", "--head", "--"];
    expect(await app.must([...inTree, ...show], { env })).toBe("committed outside\ncommitted\n");
    await checkout.must([...inTree, "sh", "-c", reinstall], { env });
    expect(await app.must([...inTree, ...show], { env })).toBe("committed outside\ncommitted\n");
    expect(checkout.snapshot()).toEqual(before);
    expect(await app.must(show, { env })).toBe("unfinished outside\nunfinished\n");
  },
);

test.skipIf(!Bun.which("python3"))(
  "a virtual environment's scripts and editable installs lead to the private tree",
  async () => {
    const checkout = await checkoutOn(machine, {
      files: { ".gitignore": ".venv\n", "src/shop.py": "STATE = 'committed'\n" },
    });
    await checkout.must(["python3", "-m", "venv", "--without-pip", ".venv"], { env: process.env });
    const python = checkout.at(".venv/bin/python");
    const packages = (await checkout.must([python, "-c", "import site; print(site.getsitepackages()[0])"])).trim();
    // What `pip install -e .` writes, where the interpreter's path has a space.
    await Bun.write(join(packages, "__editable__.shop.pth"), `${checkout.at("src")}\n`);
    const launcher = `#!/bin/sh\n'''exec' "${python}" "$0" "$@"\n' '''\nimport shop\nprint(shop.STATE)\n`;
    await Bun.write(checkout.at(".venv/bin/shop"), launcher);
    await checkout.must(["chmod", "+x", ".venv/bin/shop"], { env });
    checkout.write({ "src/shop.py": "STATE = 'unfinished'\n" });

    const activated = (command) => checkout.must(["sh", "-c", `. .venv/bin/activate && ${command}`], { env });
    expect(await activated("shop")).toBe("unfinished\n");
    expect(await activated("agents run --head -- shop")).toBe("committed\n");
    expect(await activated("agents run --head -- python -c 'import shop; print(shop.STATE)'")).toBe("committed\n");
  },
);
