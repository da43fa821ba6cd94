import { type Diagnostic, type DiagnosticKind, diagnose, type Fault, FaultTally } from "./diagnostic.ts";
import type { Files } from "./files.ts";
import { encodeRecord, ensureDirectory, readRecord, replaceDurably } from "./writes.ts";

const OPEN = ".open.json";
const REPAIRED = ".repaired.json";

/** `file` is relative to the state directory if it is inside, so that the checkout can move. */
interface Case {
  kind: DiagnosticKind;
  file: string;
  offset: number;
  detail?: string;
  evidence_base64?: string;
}

/** Keeps faults durably, as findings until `closeFindings`. Named by content, so that a repeat adds nothing. */
export function setAside(files: Files, faults: Fault[]): void {
  if (faults.length === 0) return;
  const inside = `${files.root}/`;
  const cases = faults.map(
    ({ file, evidence, ...fault }): Case => ({
      ...fault,
      file: file.startsWith(inside) ? file.slice(inside.length) : file,
      evidence_base64: evidence?.toString("base64"),
    }),
  );
  const record = encodeRecord({ cases });
  ensureDirectory(files.disk, files.setAside);
  replaceDurably(files.disk, `${files.setAside}/${Bun.hash(record).toString(36)}${OPEN}`, record);
}

export function openFindings(files: Files): Diagnostic[] {
  return openRecords(files).flatMap((path) => {
    const cases = readRecord<{ cases: Case[] }>(files.disk, path)?.cases;
    if (!cases) return [diagnose({ kind: "damaged_row", file: path, offset: 0 })];
    return cases.map(({ file, ...rest }) =>
      diagnose({ ...rest, file: file.startsWith("/") ? file : `${files.root}/${file}` }),
    );
  });
}

/** Gives the findings that were open. Their evidence stays. */
export function closeFindings(files: Files): Diagnostic[] {
  const tally = new FaultTally();
  for (const finding of openFindings(files)) tally.add(finding);
  for (const path of openRecords(files)) files.disk.rename(path, path.slice(0, -OPEN.length) + REPAIRED);
  return tally.list();
}

function openRecords(files: Files): string[] {
  const names = files.disk.list(files.setAside).filter((name) => name.endsWith(OPEN));
  return names.map((name) => `${files.setAside}/${name}`);
}
