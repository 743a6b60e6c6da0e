//! A layer as named options: the form that network files and XML models share.

use std::collections::BTreeMap;
use std::str::FromStr;

use crate::{Activation, Kind, Layer, Method, Padding, Window};

const TYPES: &str = "input, conv, depthwise, max_pool, avg_pool, global_avg_pool, flatten, dense, dropout, add, \
                     softmax, activation, batch_norm, radial_basis";

/// A layer's options as text. A pair of numbers has a space between them.
pub(crate) struct Options<'a> {
    given: BTreeMap<String, String>,
    asked: Vec<&'static str>,
    /// The name of each earlier layer that has one.
    names: &'a [Option<String>],
}

impl<'a> Options<'a> {
    /// The layer that `given` describes, and its name.
    pub fn read(
        given: BTreeMap<String, String>,
        names: &'a [Option<String>],
    ) -> Result<(Layer, Option<String>), String> {
        let mut options = Self { given, asked: vec![], names };
        let type_name =
            options.take("type").ok_or_else(|| format!("it has no `type`; the types are {TYPES}"))?;
        let kind = options.kind(&type_name)?;
        let activation = match type_name.as_str() {
            "softmax" => Activation::Softmax,
            _ => options.choice("activation", &Activation::ALL, Activation::name)?.unwrap_or_default(),
        };
        let (mut layer, weighted) =
            (Layer::flatten(), ["conv", "depthwise", "dense"].contains(&type_name.as_str()));
        if activation == Activation::LeakyRelu {
            layer.leak = options.number("leak", "a number")?.unwrap_or(layer.leak);
        }
        layer.bias = !weighted || options.number("bias", "true or false")?.unwrap_or(true);
        let (source, name) = (options.earlier("from")?, options.take("name"));
        if name
            .as_ref()
            .is_some_and(|own| own == "input" || own.parse::<usize>().is_ok() || names.contains(&name))
        {
            return Err(format!(
                "`name` is {:?}, which is taken; choose another word",
                name.unwrap_or_default()
            ));
        }
        options.refuse_unknown()?;
        let kind = kind.map_err(|key| format!("a {type_name} layer needs `{key}`"))?;
        Ok((Layer { kind, activation, source, ..layer }, name))
    }

    /// A missing key comes back as the inner error, since a misspelt one should be reported first.
    fn kind(&mut self, type_name: &str) -> Result<Result<Kind, &'static str>, String> {
        Ok(match type_name {
            "input" => self.count("maps")?.map(|maps| Kind::Input { maps }),
            "conv" => {
                let (maps, window) = (self.count("maps")?, self.window("kernel", Window::sliding)?);
                let method = self.choice("method", &Method::ALL, Method::name)?.unwrap_or_default();
                let groups = self.count("groups")?.unwrap_or(1);
                maps.and_then(|maps| Ok(Kind::Conv { maps, window: window?, groups, method }))
            }
            "depthwise" => self.window("kernel", Window::sliding)?.map(Kind::Depthwise),
            "max_pool" => self.window("size", Window::tiling)?.map(Kind::MaxPool),
            "avg_pool" => self.window("size", Window::tiling)?.map(Kind::AvgPool),
            "global_avg_pool" => Ok(Kind::GlobalAvgPool),
            "flatten" => Ok(Kind::Flatten),
            "dense" => self.count("units")?.map(|units| Kind::Dense { units }),
            "dropout" => self.number("rate", "a number")?.ok_or("rate").map(|rate| Kind::Dropout { rate }),
            "add" => self.earlier("with")?.ok_or("with").map(|with| Kind::Add { with }),
            "softmax" | "activation" => Ok(Kind::Activation),
            "batch_norm" => Ok(self
                .number("epsilon", "a number")?
                .map_or(Layer::batch_norm().kind, |epsilon| Kind::BatchNorm { epsilon })),
            "radial_basis" => self.count("units")?.map(|units| Kind::RadialBasis { units }),
            _ => return Err(format!("{type_name:?} is not a type of layer; the types are {TYPES}")),
        })
    }

    fn take(&mut self, key: &'static str) -> Option<String> {
        self.asked.push(key);
        self.given.remove(key)
    }

    fn refuse_unknown(&self) -> Result<(), String> {
        let unknown = |key| {
            format!("`{key}` is not a key of this type of layer; its keys are {}", self.asked.join(", "))
        };
        self.given.keys().next().map_or(Ok(()), |key| Err(unknown(key)))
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

    fn number<T: FromStr>(&mut self, key: &'static str, expected: &str) -> Result<Option<T>, String> {
        self.parsed(key, expected, |text| text.parse().ok())
    }

    fn count(&mut self, key: &'static str) -> Result<Result<usize, &'static str>, String> {
        Ok(self.number(key, "a whole number above 0")?.ok_or(key))
    }

    fn choice<T: Copy>(
        &mut self,
        key: &'static str,
        all: &[T],
        name: fn(T) -> &'static str,
    ) -> Result<Option<T>, String> {
        let expected = format!("one of {}", all.iter().map(|&one| name(one)).collect::<Vec<_>>().join(", "));
        self.parsed(key, &expected, |text| all.iter().copied().find(|&one| name(one) == text))
    }

    fn pair(&mut self, key: &'static str) -> Result<Option<[usize; 2]>, String> {
        self.parsed(key, "a whole number above 0, or [rows, columns]", |text| {
            let (rows, columns) = text.split_once(' ').unwrap_or((text, text));
            Some([rows.parse().ok()?, columns.parse().ok()?])
        })
    }

    fn window(
        &mut self,
        key: &'static str,
        usual: fn([usize; 2]) -> Window,
    ) -> Result<Result<Window, &'static str>, String> {
        let (size, stride) = (self.pair(key)?, self.pair("stride")?);
        let dilation = if key == "kernel" { self.pair("dilation")? } else { None };
        let dilation = dilation.unwrap_or([1, 1]).map(|apart| apart.try_into().unwrap_or(u16::MAX));
        let expected =
            "\"valid\", \"same\", a number of cells, [rows, columns] or [top, bottom, left, right]";
        let mut padding = self.parsed("padding", expected, parse_padding)?.unwrap_or_default();
        if let (Padding::Cells(sides), "size") = (padding, key)
            && self.number("count_padding", "true or false")? == Some(true)
        {
            padding = Padding::Zeros(sides);
        }
        Ok(size.ok_or(key).map(|size| Window {
            size,
            stride: stride.unwrap_or(usual(size).stride),
            dilation,
            padding,
        }))
    }

    fn earlier(&mut self, key: &'static str) -> Result<Option<usize>, String> {
        let names = self.names;
        self.parsed(key, "\"input\", or the `name` or the number (from 1) of an earlier layer", |text| {
            let named = names.iter().position(|name| name.as_deref() == Some(text)).map(|index| index + 1);
            let numbered = text.parse().ok().filter(|&number| number <= names.len());
            if text == "input" { Some(0) } else { named.or(numbered) }
        })
    }
}

fn parse_padding(text: &str) -> Option<Padding> {
    match (text, &text.split(' ').map(str::parse).collect::<Result<Vec<u16>, _>>().unwrap_or_default()[..]) {
        ("valid", _) | (_, [0]) => Some(Padding::Valid),
        ("same", _) => Some(Padding::Same),
        (_, &[all]) => Some(Padding::Cells([[all; 2]; 2])),
        (_, &[rows, columns]) => Some(Padding::Cells([[rows; 2], [columns; 2]])),
        (_, &[top, bottom, left, right]) => Some(Padding::Cells([[top, bottom], [left, right]])),
        _ => None,
    }
}

/// The options that give `layer`, without those that have their usual value.
pub(crate) fn of(layer: &Layer) -> Vec<(&'static str, String)> {
    let pair = |[rows, columns]: [usize; 2]| {
        if rows == columns { rows.to_string() } else { format!("{rows} {columns}") }
    };
    let mut options = vec![("type", layer.kind.name().to_string())];
    options.extend(match layer.kind {
        Kind::Input { maps } | Kind::Conv { maps, .. } => Some(("maps", maps.to_string())),
        Kind::Dense { units } | Kind::RadialBasis { units } => Some(("units", units.to_string())),
        Kind::Dropout { rate } => Some(("rate", rate.to_string())),
        Kind::Add { with } => Some(("with", with.to_string())),
        Kind::BatchNorm { epsilon } if layer.kind != Layer::batch_norm().kind => {
            Some(("epsilon", epsilon.to_string()))
        }
        _ => None,
    });
    if let Some(Window { size, stride, dilation, padding }) = layer.kind.window() {
        let pools = matches!(layer.kind, Kind::MaxPool(_) | Kind::AvgPool(_));
        options.push((if pools { "size" } else { "kernel" }, pair(size)));
        options.extend((stride != if pools { size } else { [1, 1] }).then(|| ("stride", pair(stride))));
        options.extend((dilation != [1, 1]).then(|| ("dilation", pair(dilation.map(usize::from)))));
        options.extend(match padding {
            Padding::Valid => None,
            Padding::Same => Some(("padding", "same".into())),
            Padding::Cells([[top, bottom], [left, right]])
            | Padding::Zeros([[top, bottom], [left, right]]) => {
                Some(("padding", format!("{top} {bottom} {left} {right}")))
            }
        });
        options.extend(
            (pools && matches!(padding, Padding::Zeros(_))).then(|| ("count_padding", "true".into())),
        );
    }
    if let Kind::Conv { method: method @ (Method::Direct | Method::Fft), .. } = layer.kind {
        options.push(("method", method.name().into()));
    }
    if let Kind::Conv { groups: groups @ 2.., .. } = layer.kind {
        options.push(("groups", groups.to_string()));
    }
    let may_lack_bias = matches!(layer.kind, Kind::Conv { .. } | Kind::Depthwise(_) | Kind::Dense { .. });
    options.extend((may_lack_bias && !layer.bias).then(|| ("bias", "false".into())));
    options.extend(
        (layer.activation == Activation::LeakyRelu && layer.leak != Layer::USUAL_LEAK)
            .then(|| ("leak", layer.leak.to_string())),
    );
    options.extend(layer.source.map(|source| ("from", source.to_string())));
    options.extend(
        (layer.activation != Activation::None).then(|| ("activation", layer.activation.name().into())),
    );
    options
}
