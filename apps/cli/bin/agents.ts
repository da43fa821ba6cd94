#!/usr/bin/env -S bun --no-env-file --config=/dev/null
// The flags keep the working directory's .env and bunfig.toml, with its preloads, out of this process.
import { engines } from "../../../package.json";

// Asked before anything else is loaded, which an old Bun might fail to parse.
if (Bun.semver.order(Bun.version, engines.bun.replace(">=", "")) < 0) {
  console.error(`This is Bun ${Bun.version}, and Abreast needs ${engines.bun}.\nRun bun upgrade, and try again.`);
  process.exit(1);
}
const { main } = await import("../src/main.ts");
await main(process.argv.slice(2));
