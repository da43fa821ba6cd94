import { afterAll } from "bun:test";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/**
 * An empty folder on a file system that ignores letter case and Unicode form, until the test file ends. On Linux that
 * is a mount, which needs FUSE and Debian's python3-fusepy. Undefined if there can be none.
 */
export async function foldingFolder(): Promise<string | undefined> {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "abreast-folding-")));
  const [store, mount] = [join(root, "store"), join(root, "mount")];
  for (const folder of [store, mount, join(store, "folder")]) mkdirSync(folder);
  const isNative = existsSync(join(store, "FOLDER"));
  const command = ["/usr/bin/python3", join(import.meta.dir, "folding-fs.py"), store, mount];
  const server = isNative || !existsSync("/usr/bin/python3") ? undefined : Bun.spawn(command, { stderr: "ignore" });
  afterAll(async () => {
    // It unmounts as it ends.
    server?.kill();
    await server?.exited;
    rmSync(root, { recursive: true, force: true });
  });
  if (!server) return isNative ? join(store, "folder") : undefined;
  while (server.exitCode === null && server.signalCode === null) {
    if (existsSync(join(mount, "folder"))) return join(mount, "folder");
    await Bun.sleep(20);
  }
  return undefined;
}
