/** One file of a patch, with its names as they are written there. A side that is `/dev/null` is undefined. */
export interface DiffedFile {
  from?: string;
  to?: string;
  /** The file moves, and is gone from where it was. */
  renamed?: boolean;
  /** It has a `diff --git` header, so its names start from the repository's root. */
  byGit?: boolean;
}

export function readDiff(patch: string): DiffedFile[] {
  const files: DiffedFile[] = [];
  let header: DiffedFile | undefined;
  let [oldLines, newLines] = [0, 0];
  for (const line of patch.split(/\r?\n/)) {
    // Inside a hunk, `--- x` is a removed line that began with two dashes.
    if ((oldLines > 0 || newLines > 0) && /^([ +\\-]|$)/.test(line)) {
      if (!/^[+\\]/.test(line)) oldLines--;
      if (!/^[-\\]/.test(line)) newLines--;
      continue;
    }
    const hunk = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/.exec(line);
    [oldLines, newLines] = hunk ? [Number(hunk[1] ?? 1), Number(hunk[2] ?? 1)] : [0, 0];
    if (hunk) {
      header = undefined;
    } else if (line.startsWith("diff --git ")) {
      const [, from = "", to = ""] = /^diff --git ("(?:\\.|[^"])*"|.+?) ("?b\/.*|\S+)$/.exec(line.slice(0, 8192)) ?? [];
      header = { from: nameOf(from), to: nameOf(to), byGit: true };
      files.push(header);
    } else if (line.startsWith("--- ")) {
      if (!header?.byGit) {
        header = {};
        files.push(header);
      }
      header.from = nameOf(line.slice(4));
    } else if (header) {
      if (line.startsWith("+++ ")) header.to = nameOf(line.slice(4));
      if (line.startsWith("rename from ")) header.renamed = true;
      if (line.startsWith("new file mode")) header.from = undefined;
      if (line.startsWith("deleted file mode")) header.to = undefined;
    }
  }
  return files;
}

/** The name without its first `count` directories, or without all of them. */
export function stripComponents(name: string, count: number | undefined): string | undefined {
  return (
    name
      .split("/")
      .slice(count ?? -1)
      .join("/") || undefined
  );
}

function nameOf(written: string): string | undefined {
  const [name = ""] = written.split("\t");
  if (name === "/dev/null") return undefined;
  if (!name.startsWith('"')) return name;
  // Git quotes an unusual name as C would, with an octal escape for each byte.
  const bytes = Buffer.from(name.slice(1, -1))
    .toString("latin1")
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : ({ t: "\t", n: "\n" }[code] ?? code),
    );
  return Buffer.from(bytes, "latin1").toString();
}
