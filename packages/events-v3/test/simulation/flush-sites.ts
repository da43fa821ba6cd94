import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const SOURCE = join(import.meta.dir, "../../src");

/** Every line of the store that asks for a flush, as `file:line`. `flushThrough` counts once for each caller. */
export function flushSites(): string[] {
  return readdirSync(SOURCE)
    .sort()
    .flatMap((name) =>
      readFileSync(join(SOURCE, name), "utf8")
        .split("\n")
        .flatMap((line, index) => (/\.flush(Directory|Through)?\(/.test(line) ? [`${name}:${index + 1}`] : [])),
    );
}

/** Whether the code now running was called from `site`. */
export function isCalledFrom(site: string): boolean {
  return new Error().stack?.includes(`/src/${site}:`) ?? false;
}
