#!/usr/bin/env -S bun --no-env-file --config=/dev/null
// The flags keep the working directory's .env and bunfig.toml, with its preloads, out of this process.
import { statusBundle } from "@abreast/install/build-cache";

const argv = process.argv.slice(2);
const { main } = (argv[0] === "status" && statusBundle()) || (await import("../src/main.ts"));
await main(argv);
