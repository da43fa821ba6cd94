import { match } from "./diff.ts";
import { type Author, type Line, linesOf, textsOf, type Weave, withLines } from "./weave.ts";

/** Gives those of `author`'s additions and removals that `earlier` has too, by an author that it `accepts`, back to that author. */
export function withAuthorsFrom(
  weave: Weave,
  author: Author,
  earlier: Weave,
  accepts: (author: Author) => boolean,
): Weave {
  const [lines, earlierLines] = [linesOf(weave.runs), linesOf(earlier.runs)];
  const isAccepted = (other: Author | undefined): boolean => other !== undefined && accepts(other);
  for (const side of ["by", "gone"] as const) {
    const own = lines.filter((line) => line[side] === author);
    // A line that one accepted author added and another removed is in neither version of the file.
    const old = earlierLines.filter(
      (line) => isAccepted(line[side]) && !(isAccepted(line.by) && isAccepted(line.gone)),
    );
    for (const [at, oldAt] of match(textsOf(own), textsOf(old))) (own[at] as Line)[side] = old[oldAt]?.[side];
  }
  return withLines(weave, lines);
}
