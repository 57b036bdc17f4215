//! The derive behind `protocol::Model`.

mod choice;
mod marks;
mod object;
mod prose;
mod wrapper;

use proc_macro2::TokenStream;
use syn::{Data, DeriveInput, Error, Fields, Result};

use marks::TypeMarks;

/// Makes a type usable as an attribute, or as a resource's arguments or outputs.
///
/// | Type | Becomes |
/// |---|---|
/// | A struct with named fields | An object. Each field is an attribute described by its doc comment, and gets a `Field` constant. |
/// | An enum without data | One of the variants' names in snake case. It gets an `as_str` method. |
/// | A struct with one unnamed field | That field's type. |
/// | Any type marked `#[attribute(parse)]` | A string, by `FromStr` and `Display`. |
///
/// A type marked `#[attribute(validate = rule)]` is checked by `fn(&Self) -> anyhow::Result<()>` once
/// it is wholly known. A field is required unless it is an `Option` or its marks say otherwise:
///
/// | Mark | Meaning |
/// |---|---|
/// | `default`, `default = value` | Planned when not set. The value is of the field's type, or is a string or a list of strings. |
/// | `optional` | Reads as `Default::default()` when not set, and stays null in the plan. |
/// | `sensitive` | Hidden in plans, and scrubbed from diagnostics and logs. |
/// | `write_only` | As `sensitive`, and never stored. |
/// | `forces_replacement` | A change replaces the resource. |
/// | `stable` | An output that an update leaves as it is. |
/// | `range = 1..=9` | The numbers allowed. |
/// | `validate = rule` | Checked, if set, by `fn(&T) -> Result<(), impl Display>`. |
/// | `flatten` | The struct's attributes stand at this level. |
/// | `rename = "name"` | Another name, also for a variant. |
///
/// A nested struct that is `optional` or has a bare `default` reads as its own `Default`, which has to
/// agree with the defaults that its fields declare.
#[proc_macro_derive(Model, attributes(attribute))]
pub fn derive_model(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    syn::parse(input)
        .and_then(|input| expand(&input))
        .unwrap_or_else(Error::into_compile_error)
        .into()
}

fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let marks = TypeMarks::read(&input.attrs)?;
    let unsupported = || {
        Error::new_spanned(
            &input.ident,
            "this type can be a model only with #[attribute(parse)]",
        )
    };
    let model = match &input.data {
        _ if marks.parse => wrapper::parsed(),
        Data::Enum(data) => choice::model(data)?,
        Data::Struct(data) => match &data.fields {
            Fields::Named(fields) => object::model(input, fields)?,
            Fields::Unnamed(fields) if fields.unnamed.len() == 1 => {
                wrapper::transparent(&fields.unnamed[0].ty)
            }
            _ => return Err(unsupported()),
        },
        Data::Union(_) => return Err(unsupported()),
    };
    Ok(model.implement(input, &marks))
}

/// The parts of an implementation that depend on the kind of type.
#[derive(Default)]
struct Model {
    /// Trait items beyond `shape`, `decode` and `encode`.
    constants: TokenStream,
    shape: TokenStream,
    /// An `Option<Self>`, from `value` and `decoder`.
    decode: TokenStream,
    encode: TokenStream,
    /// Items of the type itself.
    inherent: TokenStream,
    /// The description, if the type is an object.
    object: Option<String>,
}

impl Model {
    fn implement(self, input: &DeriveInput, marks: &TypeMarks) -> TokenStream {
        let Self {
            constants,
            shape,
            decode,
            encode,
            inherent,
            object,
        } = self;
        let name = &input.ident;
        let (parameters, arguments, bounds) = input.generics.split_for_impl();
        let decode = match &marks.validate {
            Some(rule) => quote::quote!(let decoded = { #decode }?; decoder.check(decoded, #rule)),
            None => decode,
        };
        let object = object.iter();
        quote::quote! {
            #[automatically_derived]
            impl #parameters ::protocol::Model for #name #arguments #bounds {
                #constants

                fn shape() -> ::protocol::derived::Shape {
                    #shape
                }

                fn decode(
                    value: &::protocol::derived::Value,
                    decoder: &mut ::protocol::derived::Decoder,
                ) -> ::core::option::Option<Self> {
                    #decode
                }

                fn encode(&self) -> ::protocol::derived::Value {
                    #encode
                }
            }

            #(
                #[automatically_derived]
                impl #parameters ::protocol::Object for #name #arguments #bounds {
                    const DESCRIPTION: &'static str = #object;
                }
            )*

            #[allow(dead_code, private_interfaces)]
            impl #parameters #name #arguments #bounds {
                #inherent
            }
        }
    }
}
