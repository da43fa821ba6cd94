import { join } from "node:path";
import type { Assets } from "@abreast/render";

/** The page's script and style, bundled from their source, so that the package needs no build step. */
export async function buildAssets(): Promise<Assets> {
  const [script, style] = await Promise.all([bundle("main.ts"), bundle("style.css")]);
  return { script, style };
}

async function bundle(name: string): Promise<string> {
  const { outputs } = await Bun.build({ entrypoints: [join(import.meta.dir, "page", name)], minify: true });
  return new Blob(outputs).text();
}
