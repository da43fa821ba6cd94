#!/usr/bin/env -S bun --no-env-file --config=/dev/null
// The flags keep the working directory's .env and bunfig.toml, with its preloads, out of this process.
import { runHook } from "../src/hook/run.ts";

// `agents init` compiles the version in, and asks for it to learn whether the installed hook is whole and current.
if (process.argv[2] === "--version") console.log(`abreast ${process.env.ABREAST_BUILD ?? "uncompiled"}`);
else runHook(process.argv[2]);
