import { match } from "./diff.ts";
import type { Draft } from "./draft.ts";
import { attributeOf } from "./encoding.ts";
import { isTelling } from "./likeness.ts";
import { type Line, mapRegions, textsOf } from "./weave.ts";

/** An added line that is one which was removed there before is that line again, and whoever removed it is undone. */
export function reviveLines(draft: Draft): void {
  if (!draft.lines.some((line) => line.gone && !draft.cut.has(line))) return;
  draft.lines = mapRegions(draft.lines, (region) => {
    const fresh = region.filter((line) => draft.fresh.has(line));
    const hidden = region.filter((line) => line.gone && !draft.cut.has(line));
    const pairs = match(textsOf(hidden), textsOf(fresh)).map(
      ([one, other]) => [hidden[one], fresh[other]] as [Line, Line],
    );
    const harmed = new Set(region.filter((line) => draft.cut.has(line)).map(({ by }) => by));
    const isMeant =
      (pairs.length === fresh.length && pairs.length === hidden.length) || pairs.some(([{ text }]) => isTelling(text));
    const revived = pairs.filter(([{ gone }, { by }]) => isMeant || gone === by || harmed.has(gone));
    if (revived.length === 0) return region;

    const result = reorder(region, revived, draft.fresh);
    const undone = new Set(revived.flatMap(([{ text, gone }]) => (attributeOf(text) === "end" ? [] : (gone ?? []))));
    for (const [{ by, within }, line] of revived) {
      Object.assign(line, { by, within });
      draft.fresh.delete(line);
    }
    if (!draft.reformatted) for (const author of undone) draft.removed.add(author);
    // Their versions cannot be kept beneath, since they would come back beside the lines that they had replaced.
    for (const line of region) if (line.by && undone.has(line.by) && draft.cut.delete(line)) line.gone = line.by;
    return result;
  });
}

/** Puts each new line in the place of its hidden twin. Hidden lines keep their order, and so do visible ones. */
function reorder(region: readonly Line[], revived: readonly [Line, Line][], fresh: ReadonlySet<Line>): Line[] {
  const sections: Line[][] = Array.from({ length: revived.length + 1 }, () => []);
  let hiddenPassed = 0;
  let visiblePassed = 0;
  for (const line of region) {
    if (line === revived[hiddenPassed]?.[0]) hiddenPassed++;
    else if (line === revived[visiblePassed]?.[1]) visiblePassed++;
    else sections[line.gone ? hiddenPassed : visiblePassed]?.push(line);
  }
  return sections.flatMap((section, at) => {
    const isAllNew = section.every((line) => line.gone || fresh.has(line));
    if (isAllNew) section.sort((one, other) => Number(!one.gone) - Number(!other.gone));
    return [...section, ...(revived[at]?.slice(1) ?? [])];
  });
}
