//! Matches the parameters of an OpenCL C kernel with those of its function, by name.

use ocl::core::{
    self, KernelArgAddressQualifier as Space, KernelArgInfo, KernelArgInfoResult,
    KernelArgTypeQualifier,
};
use thalweg::{Function, Role, Type};

/// Where the value of one of the kernel's parameters comes from.
pub(crate) enum Binding {
    /// The function's parameter at this position.
    Parameter(usize),
    /// The extent of an axis of that parameter, as a whole number of this type.
    Axis { parameter: usize, axis: usize, kind: Type },
}

/// One parameter as the OpenCL C declares it.
pub(crate) struct Declared {
    name: String,
    /// Its type, without qualifiers or `*`.
    type_name: String,
    space: Space,
    is_const: bool,
}

impl Declared {
    pub fn read(kernel: &core::Kernel, index: u32) -> Result<Self, core::Error> {
        macro_rules! info {
            ($name:ident) => {
                match core::get_kernel_arg_info(kernel, index, KernelArgInfo::$name, None)? {
                    KernelArgInfoResult::$name(value) => value,
                    _ => unreachable!("ocl answers in kind"),
                }
            };
        }
        Ok(Self {
            name: info!(Name),
            type_name: info!(TypeName).trim_end_matches(['*', ' ']).into(),
            space: info!(AddressQualifier),
            is_const: info!(TypeQualifier).contains(KernelArgTypeQualifier::CONST),
        })
    }

    /// Its binding, or what is wrong with it.
    pub fn bind(&self, function: &Function) -> Result<Binding, String> {
        let (name, parameters) = (&self.name, function.parameters());
        let declared = element(&self.type_name);
        let must_be =
            |wanted: String| Err(format!("`{name}` must be declared as `{wanted}{name}`"));
        if self.space == Space::Local {
            return Err(format!("declare the local array `{name}` inside the kernel's body"));
        }
        if let Some(index) = parameters.iter().position(|parameter| parameter.name == *name) {
            let (role, element) = (parameters[index].role, parameters[index].element);
            // An array may be read in vectors of any width, or through a type of the author's.
            let holds = declared.is_none_or(|declared| declared.lane() == element.lane());
            let is_read_only = self.is_const || self.space == Space::Constant;
            let (fits, form) = match role {
                Role::SCALAR => {
                    (self.space == Space::Private && declared == Some(element), ["", " "])
                }
                Role::INPUT => {
                    (self.space != Space::Private && is_read_only && holds, ["global const ", " *"])
                }
                Role::OUTPUT => (self.space == Space::Global && holds, ["global ", " *"]),
                _ => return Err(format!("`{name}` is a list. Pass it to a kernel as an array")),
            };
            let wanted = format!("{}{}{}", form[0], type_name(element), form[1]);
            return if fits { Ok(Binding::Parameter(index)) } else { must_be(wanted) };
        }
        let axis_of = |(index, parameter): (usize, &thalweg::Parameter)| {
            Some((index, parameter.axes.iter().position(|axis| axis == name)?))
        };
        let Some((parameter, axis)) = parameters.iter().enumerate().find_map(axis_of) else {
            return Err(format!("`{name}` is no array, scalar or axis of {function}"));
        };
        match declared.filter(|kind| !kind.is_float() && kind.width == 1) {
            Some(kind) if self.space == Space::Private => {
                Ok(Binding::Axis { parameter, axis, kind })
            }
            _ => must_be("int ".into()),
        }
    }
}

/// OpenCL C's names for signed whole numbers of 8, 16, 32 and 64 bits.
const WHOLE: [&str; 4] = ["char", "short", "int", "long"];

/// What OpenCL C calls a type.
pub(crate) fn type_name(Type { kind, bits, width }: Type) -> String {
    let number = match (kind, bits) {
        (b'f', 32) => "float",
        (b'f', _) => "double",
        _ => WHOLE[bits.ilog2() as usize - 3],
    };
    let width = if width == 1 { String::new() } else { width.to_string() };
    format!("{}{number}{width}", if kind == b'u' { "u" } else { "" })
}

/// Undoes [`type_name`]. A vector may be wider than an array's element can be.
fn element(name: &str) -> Option<Type> {
    let name = name.replace("unsigned ", "u");
    let lanes =
        [b'u', b'i', b'f'].map(|kind| [8, 16, 32, 64].map(|bits| Type { kind, bits, width: 1 }));
    let lanes = lanes.into_iter().flatten().filter(|lane| lane.is_valid());
    let mut all = lanes.flat_map(|lane| [1, 2, 3, 4, 8, 16].map(|width| Type { width, ..lane }));
    all.find(|&kind| type_name(kind) == name)
}

#[cfg(test)]
mod tests {
    use thalweg::Element;

    use super::*;

    #[test]
    fn types_have_their_opencl_names() {
        for (kind, name) in [(u8::TYPE, "uchar"), (i64::TYPE, "long"), (<[f32; 4]>::TYPE, "float4")]
        {
            assert_eq!((type_name(kind).as_str(), element(name)), (name, Some(kind)));
        }
        assert_eq!([element("unsigned int"), element("body")], [Some(u32::TYPE), None]);
    }
}
