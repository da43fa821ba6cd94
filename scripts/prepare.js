// Makes `npm install -g git+URL` work. Anywhere else, it does nothing.
//
// If a package from git has workspaces, npm runs a second `npm install` in its temporary clone. That one inherits `-g`,
// so it replaces the half-installed package, dependencies and all, with a link to the clone, which npm then deletes:
// https://github.com/npm/cli/issues/9406. npm runs this script next, and only then unpacks the package.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";

const { npm_config_global_prefix: prefix, npm_execpath: npm, _PACOTE_NO_PREPARE_: isSecondInstall } = process.env;
const clone = fs.realpathSync(".");
const { name, dependencies, optionalDependencies } = JSON.parse(fs.readFileSync("package.json", "utf8"));
const installed = prefix && join(prefix, "lib/node_modules", name);
const isLinked = installed && fs.existsSync(installed) && fs.realpathSync(installed) === clone;

if (isLinked && !isSecondInstall && /(^|\/)git-clone[^/]*$/.test(clone)) {
  fs.unlinkSync(installed);
  fs.mkdirSync(installed, { recursive: true });

  const scratch = fs.mkdtempSync(join(clone, "dependencies-"));
  fs.writeFileSync(join(scratch, "package.json"), JSON.stringify({ dependencies, optionalDependencies }));
  const flags = ["--global=false", "--location=project", `--prefix=${scratch}`, "--no-audit", "--no-fund"];
  execFileSync(process.execPath, [npm, "install", ...flags], { cwd: scratch });
  // The first npm may still be writing some of these very files, so none is replaced.
  fs.cpSync(join(scratch, "node_modules"), join(installed, "node_modules"), {
    recursive: true,
    force: false,
    verbatimSymlinks: true,
  });
  fs.rmSync(scratch, { recursive: true });
}
