import { afterAll, describe, expect, test } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Repository } from "../src/repository.ts";

const NAMES = ["a", "a.b", "a-", "é", ":x y\n*"];

describe.each(["sha1", "sha256"])("a tree written by difference, with %s", (format) => {
  const root = mkdtempSync(join(tmpdir(), "abreast-tree-"));
  afterAll(() => rmSync(root, { recursive: true }));
  const git = (args, input) => new Repository(root).require(args, { input }).stdout.trim();
  git(["init", "-q", `--object-format=${format}`]);
  const ids = ["one", "two"].map((text) => git(["hash-object", "-w", "--stdin"], text));
  const entries = [
    { mode: "100644", id: ids[0] },
    { mode: "100755", id: ids[1] },
    { mode: "120000", id: ids[1] },
    { mode: "160000", id: ids[0].replace(/./g, "7") },
  ];

  /** Applies the changes both ways, and gives the tree. */
  function expectAsInIndex(base, changes) {
    new Repository(root).index.set(changes);
    const tree = git(["write-tree"]);
    expect(new Repository(root).objects.writeTree(base, changes)).toBe(tree);
    return tree;
  }

  test("is the one that an index gives, as files and folders come, go and take each other's place", () => {
    let draws = 0;
    const pick = (list) => list[Number(Bun.hash.wyhash(`${format} ${draws++}`) % BigInt(list.length))];
    const change = () => ({
      path: Array.from({ length: pick([1, 2, 2, 3, 3]) }, () => pick(NAMES)).join("/"),
      after: pick([undefined, pick(entries)]),
    });
    const isBelow = (a, b) => a.path === b.path || (a.after && b.after && a.path.startsWith(`${b.path}/`));
    let tree = expectAsInIndex(undefined, []);
    for (let round = 0; round < 60; round++) {
      const changes = Array.from({ length: pick([1, 4, 12]) }, change);
      // One version of a checkout never has a file below a file.
      const possible = changes.filter((a) => changes.every((b) => a === b || !isBelow(a, b)));
      tree = expectAsInIndex(tree, possible);
    }
  });

  test("keeps a name that is not UTF-8, beside a change or among hundreds", () => {
    git(["read-tree", "--empty"]);
    git(["update-index", "--index-info"], Buffer.from(`100644 ${ids[0]}\t0/caf\xe9\n`, "latin1"));
    const files = (count, id) =>
      Array.from({ length: count }, (_, at) => ({ path: `${at}/file`, after: id && { mode: "100644", id } }));
    const base = git(["write-tree"]);
    const tree = expectAsInIndex(expectAsInIndex(base, files(1, ids[0])), files(300, ids[1]));
    expect(expectAsInIndex(tree, files(300, undefined))).toBe(base);
  });
});
