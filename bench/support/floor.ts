// The floor: the least that a durable Bun hook can do. It is compiled as the hook is. It reads a payload, appends it, and flushes.
import { fdatasyncSync, openSync, readFileSync, writeSync } from "node:fs";

const log = openSync(process.argv[2] ?? "floor.log", "a");
writeSync(log, `${JSON.stringify(JSON.parse(readFileSync(0, "utf8")))}\n`);
fdatasyncSync(log);
