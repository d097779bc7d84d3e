//! The revision or version that one platform's image states, and where it does.

use std::fmt;

use crate::release::{Image, PlatformImage, are_of_official_image};
use crate::text::clip;

/// An image chooses the text of its labels.
pub const LONGEST_VALUE: usize = 200;
/// The remedy for an annotation that is wrong.
pub const INHERITED: &str = "buildah, podman, ko and kaniko keep annotations that are inherited \
                             from the base image. Set your own when building, as labels and as \
                             annotations.";

pub struct Stated {
    /// Cut short to fit in a message.
    pub value: String,
    pub place: Place,
}

/// The most trusted comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Label,
    Annotation,
    /// Among the annotations of one of Docker's official images.
    AnnotationOfBase,
}

impl Stated {
    /// Its label, or the nearest annotation if no platform has that label, as when ko builds it.
    pub fn by(whole: &Image, image: &PlatformImage, name: &str) -> Option<Self> {
        let mut platforms = whole.platforms.iter();
        if platforms.any(|image| image.label(name).is_some()) {
            return Some(Self::new(image.label(name)?, Place::Label));
        }
        let documents = image.manifest.iter().chain(&whole.indexes);
        let nearest_first = [&image.entry.annotations]
            .into_iter()
            .chain(documents.map(|document| &document.annotations));
        let all = nearest_first.filter_map(|annotations| {
            let place = if are_of_official_image(annotations) {
                Place::AnnotationOfBase
            } else {
                Place::Annotation
            };
            Some(Self::new(annotations.get(name)?, place))
        });
        all.min_by_key(|stated| stated.place)
    }

    fn new(value: &str, place: Place) -> Self {
        let value = clip(value, LONGEST_VALUE);
        Self { value, place }
    }
}

/// Reads on from "the revision" or "the version".
impl fmt::Display for Stated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place {
            Place::Label => write!(f, "label is {}", self.value),
            Place::Annotation | Place::AnnotationOfBase => {
                write!(f, "annotation is {}", self.value)
            }
        }
    }
}
