//! A layer as named options: the form that network files and XML models share.

use std::collections::BTreeMap;
use std::collections::HashSet;

use picnn_core::{Attribute, Value};

use super::values;
use crate::{Activation, Kind, Layer, Network, Padding, Window};

/// The key of a pool's window. A convolution's is `kernel`.
const POOL: &str = "size";

/// Stands for the layer before among a layer's inputs.
const PREVIOUS: &str = "previous";

/// A network that is being read, a layer's options at a time.
pub(crate) struct Reader {
    pub network: Network,
    /// The number in the network of each layer read. A join of very many inputs becomes several layers.
    pub numbers: Vec<usize>,
    named: BTreeMap<String, usize>,
}

impl Reader {
    pub fn new(network: Network) -> Self {
        Self { network, numbers: vec![], named: BTreeMap::new() }
    }

    /// Adds the layer that `given` describes.
    pub fn push(&mut self, given: BTreeMap<String, String>) -> Result<(), String> {
        let mut options = Options { given, asked: vec![], missing: None };
        let layer = options.layer()?;
        let counts = layer.kind.input_counts();
        let mut inputs = vec![];
        if *counts.end() > 0 {
            inputs = self.earlier(&mut options, "from")?.unwrap_or(vec![None]);
        }
        if *counts.end() > 1 {
            inputs.extend(self.earlier(&mut options, "with")?.into_iter().flatten());
        }
        let name = options.take("name");
        if let Some(name) = name.as_ref().filter(|name| !can_be_name(name) || self.named.contains_key(*name))
        {
            return Err(format!("`name` is {name:?}, which is taken; choose another word"));
        }
        options.refuse_unknown()?;
        if let Some(key) = options.missing.or((inputs.len() < *counts.start()).then_some("with")) {
            return Err(format!("a {} layer needs `{key}`", layer.kind.name()));
        }
        let number = self.network.push(layer, &inputs);
        self.numbers.push(number);
        if let Some(name) = name {
            self.named.insert(name.clone(), number);
            self.network.names.insert(number, name);
        }
        Ok(())
    }

    /// One earlier layer or a list of them, with `None` for the one before.
    fn earlier(
        &self,
        options: &mut Options,
        key: &'static str,
    ) -> Result<Option<Vec<Option<usize>>>, String> {
        let one = |text: &str| match (self.named.get(text), text) {
            (Some(&number), _) => Some(Some(number)),
            (None, "input" | "0") => Some(Some(0)),
            (None, PREVIOUS) => Some(None),
            (None, _) => self.numbers.get(text.parse::<usize>().ok()?.checked_sub(1)?).copied().map(Some),
        };
        options.parsed(key, "\"input\", or the `name` or the number (from 1) of an earlier layer", |text| {
            one(text).map(|only| vec![only]).or_else(|| text.split(' ').map(one).collect())
        })
    }
}

/// Whether a network file could tell the name from the input's, and from a layer's number.
fn can_be_name(name: &str) -> bool {
    name != "input" && name.parse::<usize>().is_err()
}

/// A layer's options as text.
struct Options {
    given: BTreeMap<String, String>,
    asked: Vec<&'static str>,
    /// The first key that is needed and absent. It is reported last, since a misspelt one explains it.
    missing: Option<&'static str>,
}

impl Options {
    /// All but its inputs.
    fn layer(&mut self) -> Result<Layer, String> {
        let types = || Kind::ALL.iter().map(Kind::name).collect::<Vec<_>>().join(", ");
        let name = self.take("type").ok_or_else(|| format!("it has no `type`; the types are {}", types()))?;
        if name == "softmax" && !self.given.contains_key("axes") {
            self.asked.push("axes");
            return Ok(Layer::new(Kind::Activation).softmax());
        }
        let Some(kind) = Kind::ALL.iter().find(|kind| kind.name() == name) else {
            return Err(format!("{name:?} is not a type of layer; the types are {}", types()));
        };
        let mut attributes = kind.attributes();
        for attribute in attributes.as_mut_slice() {
            attribute.value = self.attribute(*attribute)?;
        }
        let mut layer = Layer::new(kind.with_attributes(&attributes));

        let expected = format!("one of {}", Activation::ALL.map(Activation::name).join(", "));
        let named = |text: &str| Activation::ALL.into_iter().find(|one| one.name() == text);
        layer.activation = self.parsed("activation", &expected, named)?.unwrap_or_default();
        if layer.activation == Activation::LeakyRelu {
            layer.leak = self.parsed("leak", "a number", |text| text.parse().ok())?.unwrap_or(layer.leak);
        }
        if let Some(key) = bias_key(kind) {
            layer.bias = self.flag(key)?.unwrap_or(true);
        }
        Ok(layer)
    }

    fn attribute(&mut self, Attribute { key, value, required }: Attribute) -> Result<Value, String> {
        let given = self.parsed(key, &values::expected(value), |text| values::parse(value, text))?;
        if required && given.is_none() {
            self.missing.get_or_insert(key);
        }
        match given.unwrap_or(value) {
            Value::Window(Window { size, .. }) => self.window(size, key == POOL).map(Value::Window),
            value => Ok(value),
        }
    }

    fn window(&mut self, size: [usize; 2], pools: bool) -> Result<Window, String> {
        let mut window = usual_window(size, pools);
        let expected = values::expected(Value::Pair(size));
        window.stride = self.parsed("stride", &expected, values::parse_pair)?.unwrap_or(window.stride);
        if !pools && let Some(dilation) = self.parsed("dilation", &expected, values::parse_pair)? {
            window.dilation = dilation.map(|apart| apart.try_into().unwrap_or(u16::MAX));
        }
        window.padding = self.parsed("padding", values::PADDINGS, values::parse_padding)?.unwrap_or_default();
        if let (Padding::Cells(sides), true) = (window.padding, pools)
            && self.flag("count_padding")? == Some(true)
        {
            window.padding = Padding::Zeros(sides);
        }
        Ok(window)
    }

    fn take(&mut self, key: &'static str) -> Option<String> {
        self.asked.push(key);
        self.given.remove(key)
    }

    fn parsed<T>(
        &mut self,
        key: &'static str,
        expected: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>, String> {
        self.take(key)
            .map(|text| parse(&text).ok_or_else(|| format!("`{key}` is {text:?}, and must be {expected}")))
            .transpose()
    }

    fn flag(&mut self, key: &'static str) -> Result<Option<bool>, String> {
        self.parsed(key, "true or false", |text| text.parse().ok())
    }

    fn refuse_unknown(&self) -> Result<(), String> {
        let unknown = |key| {
            format!("`{key}` is not a key of this type of layer; its keys are {}", self.asked.join(", "))
        };
        self.given.keys().next().map_or(Ok(()), |key| Err(unknown(key)))
    }
}

fn usual_window(size: [usize; 2], pools: bool) -> Window {
    if pools { Window::tiling(size) } else { Window::sliding(size) }
}

/// The key for [`Layer::bias`], where that means anything.
fn bias_key(kind: &Kind) -> Option<&'static str> {
    match kind.weights() {
        picnn_core::Weights::ByMap | picnn_core::Weights::ByTap => Some("bias"),
        picnn_core::Weights::Values => Some("learned"),
        _ => None,
    }
}

/// The options that give `layer`, without those that have their usual value.
pub(crate) fn of(layer: &Layer) -> Vec<(&'static str, String)> {
    let mut options = vec![("type", layer.kind.name().to_string())];
    let [own, usual] = [layer.kind, Kind::ALL[layer.kind.index()]].map(Kind::attributes);
    for (own, usual) in own.as_slice().iter().zip(usual.as_slice()) {
        if own.required || own != usual {
            options.push((own.key, values::text(own.value)));
        }
        if let Value::Window(window) = own.value {
            options.extend(of_window(window, own.key == POOL));
        }
    }
    options.extend(bias_key(&layer.kind).filter(|_| !layer.bias).map(|key| (key, "false".into())));
    if layer.activation == Activation::LeakyRelu && layer.leak != Layer::USUAL_LEAK {
        options.push(("leak", layer.leak.to_string()));
    }
    if layer.inputs.len() > 1 {
        let others = layer.inputs.iter().skip(1);
        options.push((
            "with",
            values::list(others.map(|input| input.map_or(PREVIOUS.into(), |at| at.to_string()))),
        ));
    }
    options.extend(layer.inputs.iter().next().flatten().map(|source| ("from", source.to_string())));
    if layer.activation != Activation::None {
        options.push(("activation", layer.activation.name().into()));
    }
    options
}

fn of_window(window: Window, pools: bool) -> impl Iterator<Item = (&'static str, String)> {
    let usual = usual_window(window.size, pools);
    let padding = match window.padding {
        Padding::Valid => None,
        Padding::Same => Some("same".into()),
        Padding::Cells(sides) | Padding::Zeros(sides) => Some(values::list(sides.as_flattened())),
    };
    let options = [
        ("stride", (window.stride != usual.stride).then(|| values::pair(window.stride))),
        (
            "dilation",
            (window.dilation != usual.dilation).then(|| values::pair(window.dilation.map(usize::from))),
        ),
        ("padding", padding),
        ("count_padding", (pools && matches!(window.padding, Padding::Zeros(_))).then(|| "true".into())),
    ];
    options.into_iter().filter_map(|(key, value)| Some((key, value?)))
}

/// The layers' names that a file can hold, by the layers' numbers. Of two that are the same, the first stays.
pub(crate) fn names_of(network: &Network) -> BTreeMap<usize, &str> {
    // A file that is written may need that word for the layer before.
    let mut taken = HashSet::from([PREVIOUS]);
    let names = network.names.iter().map(|(&number, name)| (number, name.as_str()));
    names
        .filter(|&(_, name)| can_be_name(name) && !name.contains(char::is_control) && taken.insert(name))
        .collect()
}
