//! Certificates. Each function gives a struct with the fields `Cert` and `Key`, both in PEM.

use pem::Pem;
use x509_parser::prelude::X509Certificate;

use super::encodings::decode_base64;
use super::keys::{Key, key_block, to_pem};
use super::x509::Request;
use crate::Param::{self, Int, List};
use crate::{Error, Function, Record, Result, Type, Value, limits};

static CERTIFICATE: Type = Type::object("sprig.certificate", &[]);

const TEXT: Param = Param::String;
const AUTHORITY: Param = Param::Object(&CERTIFICATE);

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("buildCustomCert", &[TEXT, TEXT], build_custom),
    Function::new("genCA", &[TEXT, Int], |a| issue(&authority(a), None, None)),
    Function::new("genCAWithKey", &[TEXT, Int, TEXT], |a| {
        issue(&authority(a), a.last(), None)
    }),
    Function::new("genSelfSignedCert", &[TEXT, List, List, Int], |a| {
        issue(&leaf(a)?, None, None)
    }),
    Function::new(
        "genSelfSignedCertWithKey",
        &[TEXT, List, List, Int, TEXT],
        |a| issue(&leaf(a)?, a.last(), None),
    ),
    Function::new("genSignedCert", &[TEXT, List, List, Int, AUTHORITY], |a| {
        issue(&leaf(a)?, None, a.get(4))
    }),
    Function::new(
        "genSignedCertWithKey",
        &[TEXT, List, List, Int, AUTHORITY, TEXT],
        |a| issue(&leaf(a)?, a.last(), a.get(4)),
    ),
];

fn certificate(certificate: Value, key: Value) -> Value {
    Value::object(Record::new(
        &CERTIFICATE,
        vec![("Cert", certificate), ("Key", key)],
    ))
}

fn authority(args: &[Value]) -> Request {
    Request {
        common_name: args[0].to_text().into(),
        days: args[1].int(),
        is_authority: true,
        ..Request::default()
    }
}

fn leaf(args: &[Value]) -> Result<Request> {
    let parse = |text: &String| {
        text.parse()
            .map_err(|_| Error::new("error parsing ip: an item is not an IP address"))
    };
    Ok(Request {
        common_name: args[0].to_text().into(),
        addresses: strings(&args[1], "error parsing ip")?
            .iter()
            .map(parse)
            .collect::<Result<_>>()?,
        dns_names: strings(&args[2], "error processing alternate dns name")?,
        days: args[3].int(),
        is_authority: false,
    })
}

fn strings(list: &Value, context: &str) -> Result<Vec<String>> {
    let text = |item: Value| match item {
        Value::String(text) => limits::afford(text.len()).map(|()| text.to_text().into()),
        _ => Err(Error::new(format!(
            "{context}: an item of type {} is not a string",
            item.type_name()
        ))),
    };
    list.as_list()
        .into_iter()
        .flat_map(crate::List::values)
        .map(text)
        .collect()
}

fn issue(request: &Request, key: Option<&Value>, authority: Option<&Value>) -> Result<Value> {
    let key = match key {
        Some(text) => Key::parse(text.as_bytes())
            .map_err(|fault| Error::new(format!("parsing private key: {fault}")))?,
        None => Key::generate_for_certificate()?,
    };
    let der = if let Some(Value::Object(authority)) = authority {
        let field = |name| authority.field(name).unwrap_or_default();
        let block = certificate_block(field("Cert").as_bytes())?;
        let signer = Key::parse(field("Key").as_bytes()).map_err(bad_key)?;
        request.sign(&key.pair, Some((&parse_certificate(&block)?, &signer.pair)))?
    } else {
        request.sign(&key.pair, None)?
    };
    Ok(certificate(
        to_pem(&Pem::new("CERTIFICATE", der)),
        to_pem(&key.block),
    ))
}

fn build_custom(args: &[Value]) -> Result<Value> {
    let decode = |text: &Value, what| {
        decode_base64(text.as_bytes())
            .map_err(|_| Error::new(format!("unable to decode base64 {what}")))
    };
    let (text, key) = (
        decode(&args[0], "certificate")?,
        decode(&args[1], "private key")?,
    );
    parse_certificate(&certificate_block(&text)?)?;
    key_block(&key).map_err(bad_key)?;
    Ok(certificate(text.into(), key.into()))
}

fn bad_key(fault: String) -> Error {
    Error::new(fault).context("error parsing private key")
}

fn certificate_block(text: &[u8]) -> Result<Pem> {
    pem::parse(text).map_err(|_| Error::new("unable to decode certificate"))
}

fn parse_certificate(block: &Pem) -> Result<X509Certificate<'_>> {
    let parsed = x509_parser::parse_x509_certificate(block.contents());
    parsed
        .map(|(_, certificate)| certificate)
        .map_err(|error| Error::new(format!("error parsing certificate: {error}")))
}
