#!/usr/bin/env -S bun --no-env-file --config=/dev/null
// The flags keep the working directory's .env and bunfig.toml, with its preloads, out of this process.
import { runHook } from "../src/hook/run.ts";

runHook(process.argv[2]);
