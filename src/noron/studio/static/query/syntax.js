// As much of DMX's spelling as it takes to colour a script and to write a few statements.

import { t } from "../shell/words.js";

const KEYWORDS = new Set(
  `ADD ALTER AND AS ASC BOOLEAN BY CALL CASES CONTENT CONTINUOUS CREATE DATE DELETE DESC DISCRETE DISCRETIZED DISTINCT
  DOUBLE DROP EXPORT FILTER FLATTENED FROM GO HOLDOUT IMPORT INSERT INTO IS JOIN KEY LONG MINING MODEL NATURAL NOT NULL
  ON OPENQUERY OR ORDER PERCENT PREDICT PREDICTION PREDICT_ONLY SELECT SKIP STRUCTURE TEXT TO TOP UNION USING WHERE
  WITH`.split(/\s+/),
);
const TOKEN = /(?<comment>(?:--|\/\/).*|\/\*[^]*?(?:\*\/|$))|(?<string>'[^']*'?)|\[.*?\]|[\p{L}\p{M}\d_]+|\s+|[^]/gu;

/** Each line of a script as a list of `{ text, kind }`. */
export function tokenLines(script) {
  const lines = [[]];
  for (const { 0: token, groups } of script.matchAll(TOKEN)) {
    const kind = groups.comment ? "comment" : groups.string ? "string" : KEYWORDS.has(token.toUpperCase()) ? "keyword" : null;
    token.split("\n").forEach((text, breaks) => {
      if (breaks) lines.push([]);
      if (text) lines.at(-1).push({ text, kind });
    });
  }
  return lines;
}

export const bracketed = (name) => `[${name.replaceAll("]", "]]")}]`;

export const openQuery = (source, table) => `OPENQUERY(${bracketed(source)}, 'SELECT * FROM ${table.replaceAll("'", "''")}')`;

/** A script that runs on the sample, and names its model as none of the `models` is named. */
export function example(models) {
  let name = "Outcome";
  const taken = new Set(models.map((model) => model.name.toLowerCase()));
  for (let number = 2; taken.has(name.toLowerCase()); number++) name = `Outcome${number}`;
  return `-- ${t("query.example.create")}
CREATE MINING MODEL ${name} (
  Id LONG KEY, Shift TEXT DISCRETE, Absences LONG CONTINUOUS,
  [Midterm mark] DOUBLE CONTINUOUS, Result TEXT DISCRETE PREDICT_ONLY
) USING Microsoft_Neural_Network;

-- ${t("query.example.train")}
INSERT INTO ${name} (Id, Shift, Absences, [Midterm mark], Result)
OPENQUERY(LastYear, 'SELECT [Student ID], Shift, Absences, [Midterm mark], Result FROM LastYear');

-- ${t("query.example.predict")}
SELECT t.Name, t.Absences, t.[Midterm mark], PredictProbability(Result, 'Yếu') AS Risk
FROM ${name} NATURAL PREDICTION JOIN OPENQUERY(NextTerm, 'SELECT * FROM NextTerm') AS t
ORDER BY PredictProbability(Result, 'Yếu') DESC;`;
}
