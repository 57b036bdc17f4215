//! Helm's functions to and from YAML, JSON and TOML. Most hide a failure in their result, as Helm's do.

use go_template::{
    Element, Error, ErrorKind, Function, Integers, List, Map, Param, Type, Value, json, limits,
};

use super::to_toml;

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("toYaml", &[Param::Any], |args| to_yaml(&args[0])),
    Function::new("mustToYaml", &[Param::Any], |args| {
        marshal_yaml(&args[0]).map(chomp)
    }),
    Function::new("toYamlPretty", &[Param::Any], |args| {
        or_blank(pretty_yaml(&args[0]))
    }),
    Function::new("toJson", &[Param::Any], |args| or_blank(to_json(&args[0]))),
    Function::new("mustToJson", &[Param::Any], |args| to_json(&args[0])),
    Function::new("toToml", &[Param::Any], |args| match &args[0] {
        Value::Nil => to_toml::encode(&Value::Nil),
        value => recover(to_toml::encode(value), |problem| problem.into()),
    }),
    Function::new("mustToToml", &[Param::Any], |args| {
        to_toml::encode(&args[0])
    }),
    Function::new("fromYaml", &[Param::String], |args| {
        map_or_error(from_yaml(&args[0], Shape::Map))
    }),
    Function::new("fromYamlArray", &[Param::String], |args| {
        list_or_error(from_yaml(&args[0], Shape::List))
    }),
    Function::new("fromJson", &[Param::String], |args| {
        map_or_error(from_json(&args[0], Shape::Map))
    }),
    Function::new("fromJsonArray", &[Param::String], |args| {
        list_or_error(from_json(&args[0], Shape::List))
    }),
    Function::new("fromToml", &[Param::String], |args| {
        map_or_error(from_toml(&args[0]))
    }),
];

const STEPS_PER_PARSE: usize = 50;

static TABLES: Type = Type {
    name: "[]map[string]interface {}",
    element: Element::Other,
    methods: &[],
};

pub(super) fn to_yaml(value: &Value) -> Result<Value, Error> {
    or_blank(marshal_yaml(value).map(chomp))
}

pub(super) fn marshal_yaml(value: &Value) -> Result<String, Error> {
    let yaml = go_yaml::to_string(&value.to_json()?);
    // Go writes JSON and reads that as YAML. The trip changes only a few control characters, which show as escapes.
    if !["\\x", "\\N", "\\uFFF"]
        .iter()
        .any(|escape| yaml.contains(escape))
    {
        return Ok(yaml);
    }
    let reread = go_yaml::parse(json::encode(value, json::Style::Compact)?);
    Ok(go_yaml::to_string(
        &reread.map_err(|error| Error::new(error.go_message()))?,
    ))
}

fn pretty_yaml(value: &Value) -> Result<Value, Error> {
    // This bounds the size of a value whose parts are shared, before it is walked.
    value.to_json()?;
    Ok(chomp(go_yaml::to_string_pretty(&as_yaml_v3_sees(value)?)))
}

/// `toYamlPretty` does not go through JSON: nil maps and lists are empty, bytes are numbers, fields are lower-case.
fn as_yaml_v3_sees(value: &Value) -> Result<serde_json::Value, Error> {
    let entry = |key: String, value: &Value| Ok((key, as_yaml_v3_sees(value)?));
    limits::descend(|| match value {
        Value::Map(map) => map
            .entries()
            .iter()
            .map(|(key, value)| entry(key.to_text().into_owned(), value))
            .collect(),
        Value::List(list) => list.items().iter().map(as_yaml_v3_sees).collect(),
        Value::Bytes(bytes) => Ok(bytes.iter().copied().collect()),
        Value::Object(object) if !object.fields().is_empty() => {
            let fields = object.fields();
            let exported = fields
                .iter()
                .filter(|(name, _)| name.starts_with(char::is_uppercase));
            exported
                .map(|(name, value)| entry(name.to_lowercase(), value))
                .collect()
        }
        _ => value.to_json(),
    })
}

fn to_json(value: &Value) -> Result<Value, Error> {
    json::encode(value, json::Style::Compact).map(Value::from)
}

fn chomp(mut yaml: String) -> Value {
    yaml.truncate(yaml.strip_suffix('\n').unwrap_or(&yaml).len());
    yaml.into()
}

#[derive(Clone, Copy)]
enum Shape {
    Map,
    List,
}

impl Shape {
    fn check(self, value: Value) -> Result<Value, Error> {
        let found = match (&value, self) {
            (Value::Map(_), Self::Map) | (Value::List(_), Self::List) => return Ok(value),
            (Value::Map(_), _) => "object",
            (Value::List(_), _) => "array",
            (Value::String(_), _) => "string",
            (Value::Bool(_), _) => "bool",
            _ => "number",
        };
        Err(Error::new(format!(
            "json: cannot unmarshal {found} into Go value of type {}",
            self.empty().type_name()
        )))
    }

    fn empty(self) -> Value {
        match self {
            Self::Map => Map::default().into(),
            Self::List => List::from(Vec::new()).into(),
        }
    }

    fn nil(self) -> Value {
        match self {
            Self::Map => Map::nil(&go_template::types::MAP).into(),
            Self::List => List::nil(&go_template::types::LIST).into(),
        }
    }
}

fn from_yaml(text: &Value, shape: Shape) -> Result<Value, Error> {
    limits::afford(STEPS_PER_PARSE + text.as_bytes().len() / 4)?;
    match go_yaml::parse(text.as_bytes()) {
        Err(error) if error.is_limit() => Err(Error::limit(error.problem)),
        Err(error) => Err(Error::new(format!(
            "error converting YAML to JSON: {}",
            error.go_message()
        ))),
        Ok(serde_json::Value::Null) => Ok(shape.empty()),
        Ok(parsed) => shape
            .check(Value::from_json(&parsed, Integers::Float))
            .map_err(|error| {
                Error::new(format!(
                    "error unmarshaling JSON: while decoding JSON: {}",
                    error.message()
                ))
            }),
    }
}

fn from_json(text: &Value, shape: Shape) -> Result<Value, Error> {
    match json::decode(text.as_bytes())? {
        Value::Nil => Ok(shape.nil()),
        parsed => shape.check(parsed),
    }
}

fn from_toml(text: &Value) -> Result<Value, Error> {
    const MAX_TOML_BYTES: usize = 1 << 20;
    if text.as_bytes().len() > MAX_TOML_BYTES {
        return Err(Error::limit(format!(
            "the text is larger than {} MiB",
            MAX_TOML_BYTES >> 20
        )));
    }
    limits::afford(STEPS_PER_PARSE + text.as_bytes().len() * 4)?;
    let table = text
        .to_text()
        .parse()
        .map_err(|error: toml::de::Error| Error::new(format!("toml: {}", error.message())))?;
    Ok(convert_toml(toml::Value::Table(table)))
}

fn convert_toml(value: toml::Value) -> Value {
    match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(integer) => Value::Int64(integer),
        toml::Value::Float(float) => float.into(),
        toml::Value::Boolean(flag) => flag.into(),
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(items)
            if !items.is_empty() && items.iter().all(toml::Value::is_table) =>
        {
            List::typed(&TABLES, items.into_iter().map(convert_toml).collect()).into()
        }
        toml::Value::Array(items) => items.into_iter().map(convert_toml).collect::<List>().into(),
        toml::Value::Table(table) => table
            .into_iter()
            .map(|(key, value)| (key, convert_toml(value)))
            .collect::<Map>()
            .into(),
    }
}

fn or_blank(result: Result<Value, Error>) -> Result<Value, Error> {
    recover(result, |_| "".into())
}

fn map_or_error(result: Result<Value, Error>) -> Result<Value, Error> {
    recover(result, |problem| {
        Map::from_iter([("Error", problem.into())]).into()
    })
}

fn list_or_error(result: Result<Value, Error>) -> Result<Value, Error> {
    recover(result, |problem| List::from(vec![problem.into()]).into())
}

/// A limit always stops the render, since going on would give a result that Helm does not.
fn recover(result: Result<Value, Error>, substitute: fn(&str) -> Value) -> Result<Value, Error> {
    result.or_else(|error| {
        if error.kind() == ErrorKind::Limit {
            Err(error)
        } else {
            Ok(substitute(error.go_message()))
        }
    })
}
