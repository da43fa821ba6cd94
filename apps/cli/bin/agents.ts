#!/usr/bin/env -S bun --no-env-file --config=/dev/null
// The flags keep the working directory's .env and bunfig.toml, with its preloads, out of this process.
import { main } from "../src/main.ts";

await main(process.argv.slice(2));
