use std::fmt;
use std::sync::Arc;

use crate::text::shorten;

/// The way from the top of the file to one value. Paths share their start, so they are cheap.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Path(Option<Arc<(Path, Segment)>>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Segment {
    Field(String),
    Index(usize),
}

impl Path {
    /// From names with dots between them.
    pub fn of(dotted: &str) -> Self {
        Self::default().fields(dotted)
    }

    pub fn step(position: usize) -> Self {
        Self::of("steps").index(position)
    }

    pub fn fields(&self, dotted: &str) -> Self {
        dotted.split('.').fold(self.clone(), |path, name| path.field(name))
    }

    pub fn field(&self, name: &str) -> Self {
        Self(Some(Arc::new((self.clone(), Segment::Field(name.to_owned())))))
    }

    pub fn index(&self, position: usize) -> Self {
        Self(Some(Arc::new((self.clone(), Segment::Index(position)))))
    }

    pub fn segments(&self) -> Vec<&Segment> {
        let links = self.outward().filter_map(|path| path.0.as_deref());
        let mut segments: Vec<_> = links.map(|(_, segment)| segment).collect();
        segments.reverse();
        segments
    }

    pub fn starts_with(&self, start: &Self) -> bool {
        let longer_by = self.outward().count().checked_sub(start.outward().count());
        longer_by.and_then(|steps| self.outward().nth(steps)) == Some(start)
    }

    /// Itself, its parent, and so on.
    fn outward(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |path| Some(&path.0.as_deref()?.0))
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (place, segment) in self.segments().into_iter().enumerate() {
            match segment {
                Segment::Index(position) => write!(f, "[{position}]")?,
                Segment::Field(name) if place == 0 => f.write_str(&shorten(name, 60))?,
                Segment::Field(name) => write!(f, ".{}", shorten(name, 60))?,
            }
        }
        Ok(())
    }
}
