//! The objects of one rendering, or of one file.

use std::collections::BTreeMap;

use super::object::{Id, Object};
use super::workloads::Workloads;
use crate::text::clip;
use crate::yaml;

const SOURCE_COMMENT: &str = "# Source: ";
const LONGEST_PATH: usize = 200;

#[derive(Debug, Clone, Default)]
pub struct Objects {
    pub list: Vec<Object>,
    pub workloads: Workloads,
}

impl Objects {
    pub fn new(list: Vec<Object>) -> Self {
        Self {
            workloads: Workloads::of(&list),
            list,
        }
    }

    /// Those that have a name. Of two with one id, the last.
    pub fn by_id(&self) -> BTreeMap<Id<'_>, &Object> {
        let named = self.list.iter().filter(|object| !object.name().is_empty());
        named.map(|object| (object.id(), object)).collect()
    }

    /// Each object that is in both, as it was and as it is.
    pub fn kept_since<'a>(&'a self, before: &'a Self) -> Vec<(&'a Object, &'a Object)> {
        let earlier = before.by_id();
        let pair = |(id, object)| Some((*earlier.get(&id)?, object));
        self.by_id().into_iter().filter_map(pair).collect()
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        Self::parse_templated(text, |_| false)
    }

    /// For Helm's output, in which a comment names each template. A file under `crds/` is printed
    /// as it is, and may have such comments of its own, so `is_in_chart` says which to believe.
    pub fn parse_templated(text: &str, is_in_chart: impl Fn(&str) -> bool) -> Result<Self, String> {
        let mut sources = source_comments(text);
        sources.retain(|(_, template)| is_in_chart(template));
        let object = |written: yaml::Written| {
            let above = sources.partition_point(|(line, _)| *line <= written.line);
            let template = sources[..above].last().map(|(_, template)| *template);
            Object::new(written, template)
        };
        let written =
            yaml::written_objects(text).map_err(|why| complaint_by_file(text).unwrap_or(why))?;
        Ok(Self::new(written.into_iter().map(object).collect()))
    }
}

/// About the first part of Helm's output that does not parse.
fn complaint_by_file(text: &str) -> Option<String> {
    let start = format!("---\n{SOURCE_COMMENT}");
    text.split(&start).skip(1).find_map(|part| {
        let (file, content) = part.split_once('\n')?;
        let why = yaml::written_objects(content).err()?;
        Some(format!("{}: {why}", clip(file, LONGEST_PATH)))
    })
}

/// The number of each line that follows a separator and names a template, and that template.
fn source_comments(text: &str) -> Vec<(usize, &str)> {
    let pairs = text.lines().zip(text.lines().skip(1));
    (2..)
        .zip(pairs)
        .filter(|(_, (above, _))| *above == "---")
        .filter_map(|(number, (_, line))| Some((number, line.strip_prefix(SOURCE_COMMENT)?)))
        .collect()
}
