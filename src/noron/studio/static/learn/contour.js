/** An SVG path along which a square field is zero, by marching squares. The field spans 0 to `size` both ways. */
export function contour(field, size) {
  const cell = size / (field.length - 1);
  let path = "";
  for (let row = 1; row < field.length; row++) {
    for (let column = 1; column < field.length; column++) {
      const corners = [[row - 1, column - 1], [row - 1, column], [row, column], [row, column - 1]];
      let crossings = 0;
      corners.forEach(([y, x], side) => {
        const [nextY, nextX] = corners[(side + 1) % 4];
        const [here, there] = [field[y][x], field[nextY][nextX]];
        if (here > 0 === there > 0) return;
        const along = (from, to) => (cell * (from + ((to - from) * here) / (here - there))).toFixed(1);
        path += `${crossings++ % 2 ? "L" : "M"}${along(x, nextX)} ${along(y, nextY)}`;
      });
    }
  }
  return path;
}
