import { afterAll } from "bun:test";
import { join } from "node:path";
import type { Machine } from "./machine.ts";

/** An npm registry on loopback that has only what a test publishes. Make one at the top of a test file. */
export class Registry {
  /** The paths that were asked for. */
  readonly requests: string[] = [];
  private readonly packages = new Map<string, Record<string, object>>();
  private readonly archives = new Map<string, Uint8Array>();
  private readonly server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: ({ url }) => this.answer(url) });
  readonly url = `http://127.0.0.1:${this.server.port}`;

  constructor() {
    afterAll(() => this.server.stop(true));
  }

  /** Has npm, pnpm, Bun and Yarn ask this registry and no other. `caches` is a folder for theirs. */
  env(machine: Machine, caches = "caches"): Record<string, string> {
    const cache = (name: string): string => join(machine.root, caches, name);
    return {
      npm_config_registry: this.url,
      npm_config_cache: cache("npm"),
      npm_config_audit: "false",
      npm_config_fund: "false",
      npm_config_update_notifier: "false",
      BUN_INSTALL_CACHE_DIR: cache("bun"),
      XDG_CACHE_HOME: cache("cache"),
      XDG_DATA_HOME: cache("data"),
    };
  }

  /** The package exports its own `NAME@VERSION`. More fields of its package.json go in `manifest`. */
  async publish(name: string, version: string, manifest: object = {}): Promise<void> {
    const files = {
      "package/package.json": JSON.stringify({ name, version, ...manifest }),
      "package/index.js": `module.exports = "${name}@${version}";\n`,
    };
    const archive = await new Bun.Archive(files, { compress: "gzip" }).bytes();
    const path = `/${name}/-/${name.replace(/.*\//, "")}-${version}.tgz`;
    const dist = {
      tarball: this.url + path,
      shasum: Bun.SHA1.hash(archive, "hex"),
      integrity: `sha512-${Bun.SHA512.hash(archive, "base64")}`,
    };
    this.archives.set(path, archive);
    this.packages.set(name, { ...this.packages.get(name), [version]: { name, version, ...manifest, dist } });
  }

  private answer(url: string): Response {
    const path = decodeURIComponent(new URL(url).pathname);
    this.requests.push(path);
    const versions = this.packages.get(path.slice(1));
    if (!versions) return new Response(this.archives.get(path), { status: this.archives.has(path) ? 200 : 404 });
    const names = Object.keys(versions).sort(Bun.semver.order);
    const time = Object.fromEntries(names.map((version) => [version, "2020-01-01T00:00:00.000Z"]));
    return Response.json({ name: path.slice(1), "dist-tags": { latest: names.at(-1) }, versions, time });
  }
}
