//! Finds the rectangles near a point without looking at all of them.

use hayro::kurbo::{Point, Rect};

pub struct Grid {
    area: Rect,
    side: usize,
    cells: Vec<Vec<usize>>,
}

impl Grid {
    pub fn new(area: Rect, rects: impl ExactSizeIterator<Item = Rect>) -> Self {
        let side = rects.len().isqrt().clamp(1, 64);
        let mut grid = Self { area, side, cells: vec![Vec::new(); side * side] };
        for (index, rect) in rects.enumerate() {
            let (left, top) = grid.cell(rect.origin());
            let (right, bottom) = grid.cell(Point::new(rect.x1, rect.y1));
            for row in top..=bottom {
                let cells = grid.cells.get_mut(row * side + left..=row * side + right);
                cells.into_iter().flatten().for_each(|cell| cell.push(index));
            }
        }
        grid
    }

    /// The indices of the rectangles that may hold the point, in rising order.
    pub fn near(&self, point: Point) -> &[usize] {
        let (column, row) = self.cell(point);
        self.cells.get(row * self.side + column).map_or(&[], Vec::as_slice)
    }

    fn cell(&self, point: Point) -> (usize, usize) {
        let step = |share: f64| ((share * self.side as f64) as usize).min(self.side - 1);
        let offset = point - self.area.origin();
        (step(offset.x / self.area.width()), step(offset.y / self.area.height()))
    }
}
