//! A network or a model, as the command line names it.

use std::path::Path;

use anyhow::{Context, Result, bail};
use picnn_std::{Import, Model, Network, Shape};

use crate::data::parse_shape;
use crate::guard::has_extension;

/// Its name, if it is a built-in network's.
pub fn built_in(name: &Path) -> Option<&str> {
    name.to_str().filter(|name| Network::names().any(|known| known == *name))
}

/// A built-in network, or a network file.
pub fn network(name: &Path) -> Result<Network> {
    match built_in(name) {
        Some(name) => Ok(Network::named(name)?),
        None if name.exists() => Ok(Network::load(name)?),
        None => bail!(
            "{} is neither a file nor a built-in network ({})",
            name.display(),
            Network::names().collect::<Vec<_>>().join(", ")
        ),
    }
}

/// Whether it stands for a network, which has no weights, and not for a saved model.
pub fn is_network(name: &Path) -> bool {
    has_extension(name, &["toml"]) || built_in(name).is_some() || !name.exists()
}

/// The option of commands that take a model but no data.
#[derive(clap::Args)]
pub struct OpenSides {
    /// A sample's shape, such as 224x224x3, for an imported model that leaves it open
    #[arg(long, value_name = "ROWSxCOLUMNSxCHANNELS", value_parser = parse_shape)]
    shape: Option<Shape>,
}

impl OpenSides {
    pub fn import(&self) -> Import {
        import(self.shape)
    }
}

/// Reads models for samples of this shape, if one is given.
pub fn import(shape: Option<Shape>) -> Import {
    shape.into_iter().fold(Import::new(), Import::shape)
}

/// A saved model, or a new one of a network.
pub fn model_or_network(name: &Path, sides: &OpenSides) -> Result<Model> {
    if is_network(name) {
        network(name)?.build(0).with_context(|| name.display().to_string())
    } else {
        Ok(sides.import().load(name)?)
    }
}
