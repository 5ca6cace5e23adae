//! Finds types, functions and variables in the debug information of an executable.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::PathBuf;

use addr2line::gimli::{
    self, AttributeValue, DebuggingInformationEntry, DwAt, DwTag, Dwarf, EndianSlice, Expression,
    LittleEndian, Operation, Unit, UnitOffset, UnitRef,
};
use rustc_hash::FxHashMap;

pub(crate) type Bytes<'a> = EndianSlice<'a, LittleEndian>;

/// The number of a unit, and a place in that.
type Position = (usize, UnitOffset);

#[derive(Default)]
pub(crate) struct Index<'a> {
    dwarf: Dwarf<Bytes<'a>>,
    units: Vec<Unit<Bytes<'a>>>,
    /// Each with its end, by its start.
    functions: BTreeMap<u64, (u64, Position)>,
    /// An optimised build only declares the types of code that it inlines from another unit. These two
    /// join them to their definitions, by a hash of the full name.
    declarations: FxHashMap<Position, u64>,
    definitions: FxHashMap<u64, Position>,
    /// The types that hold Tokio's tasks, by their generic arguments.
    cells: FxHashMap<&'a str, Position>,
    /// The variable of each vtable, by its address.
    vtables: FxHashMap<u64, Position>,
    /// For the type of each `async` body, the function that has that body.
    owners: FxHashMap<Position, &'a str>,
    /// The variables that hold what an `.await` waits for.
    awaitees: Vec<Position>,
    awaitees_by_type: OnceCell<FxHashMap<String, Position>>,
}

impl<'a> Index<'a> {
    pub fn new(dwarf: Dwarf<Bytes<'a>>) -> gimli::Result<Self> {
        let units =
            dwarf.units().map(|header| dwarf.unit(header?)).collect::<Result<Vec<_>, _>>()?;
        let mut index = Self { dwarf, ..Self::default() };
        for unit in units {
            index.add(&unit)?;
            index.units.push(unit);
        }
        Ok(index)
    }

    fn add(&mut self, unit: &Unit<Bytes<'a>>) -> gimli::Result<()> {
        let (unit, mut entries, mut path) = (unit.unit_ref(&self.dwarf), unit.entries(), vec![]);
        while let Some(entry) = entries.next_dfs()? {
            let (position, name) = ((self.units.len(), entry.offset()), name(unit, entry));
            path.resize(entry.depth() as usize, "");
            if entry.tag() == gimli::DW_TAG_structure_type {
                let hash =
                    BuildHasherDefault::<DefaultHasher>::new().hash_one((path.get(1..), name));
                if entry.has_attr(gimli::DW_AT_declaration) {
                    self.declarations.insert(position, hash);
                } else {
                    self.definitions.insert(hash, position);
                }
            }
            match entry.tag() {
                gimli::DW_TAG_subprogram => {
                    // The linker leaves the functions that it has dropped at 0.
                    let ranges =
                        unit.die_ranges(entry)?.map_while(Result::ok).filter(|it| it.begin != 0);
                    self.functions.extend(ranges.map(|it| (it.begin, (it.end, position))));
                }
                gimli::DW_TAG_structure_type if path.ends_with(&["task", "core"]) => {
                    self.cells.extend(name.strip_prefix("Cell").map(|rest| (rest, position)));
                }
                gimli::DW_TAG_structure_type if name.starts_with("{async") => {
                    let owner = path.iter().rfind(|name| !name.starts_with('{'));
                    self.owners.extend(owner.map(|&owner| (position, owner)));
                }
                gimli::DW_TAG_variable if name == "__awaitee" => self.awaitees.push(position),
                gimli::DW_TAG_variable if name.ends_with("::{vtable}") => {
                    self.vtables.extend(static_address(unit, entry).map(|it| (it, position)));
                }
                _ => {}
            }
            path.push(name);
        }
        Ok(())
    }

    fn entry(&'a self, position: Position) -> Option<Entry<'a>> {
        let definition = self.declarations.get(&position).and_then(|it| self.definitions.get(it));
        let &(unit, offset) = definition.unwrap_or(&position);
        Some(Entry { index: self, unit, entry: self.units[unit].entry(offset).ok()? })
    }

    pub fn function_at(&'a self, address: u64) -> Option<Entry<'a>> {
        let (_, &(end, position)) = self.functions.range(..=address).next_back()?;
        self.entry(position).filter(|_| address < end)
    }

    /// The type of the tasks that the function at this address polls.
    pub fn cell_of(&'a self, poll: u64) -> Option<Entry<'a>> {
        self.entry(*self.cells.get(self.function_at(poll)?.name().strip_prefix("poll")?)?)
    }

    /// The type behind a `dyn` pointer with this vtable.
    pub fn implementor(&'a self, vtable: u64) -> Option<Entry<'a>> {
        self.entry(*self.vtables.get(&vtable)?)?.ty()?.follow(gimli::DW_AT_containing_type)
    }

    /// A variable that holds a value of this type while that is awaited.
    pub fn awaitee_of(&'a self, ty: &Entry) -> Option<Entry<'a>> {
        let named = |&position| Some((self.entry(position)?.ty()?.name().into(), position));
        let all = || self.awaitees.iter().filter_map(named).collect();
        self.entry(*self.awaitees_by_type.get_or_init(all).get(ty.name())?)
    }
}

fn name<'a>(unit: UnitRef<Bytes<'a>>, entry: &DebuggingInformationEntry<Bytes<'a>>) -> &'a str {
    entry.attr_value(gimli::DW_AT_name).and_then(|name| text(unit, name)).unwrap_or_default()
}

fn text<'a>(unit: UnitRef<Bytes<'a>>, value: AttributeValue<Bytes<'a>>) -> Option<&'a str> {
    unit.attr_string(value).ok()?.to_string().ok()
}

fn static_address<'a>(
    unit: UnitRef<Bytes<'a>>,
    variable: &DebuggingInformationEntry<Bytes<'a>>,
) -> Option<u64> {
    let mut location = variable.attr(gimli::DW_AT_location)?.exprloc_value()?;
    match Operation::parse(&mut location.0, unit.encoding()).ok()? {
        Operation::Address { address } => Some(address),
        Operation::AddressIndex { index } => unit.address(index).ok(),
        _ => None,
    }
}

/// A type, a member, a function, a block or a variable.
#[derive(Clone)]
pub(crate) struct Entry<'a> {
    index: &'a Index<'a>,
    unit: usize,
    entry: DebuggingInformationEntry<Bytes<'a>>,
}

impl<'a> Entry<'a> {
    pub fn unit(&self) -> UnitRef<'a, Bytes<'a>> {
        self.index.units[self.unit].unit_ref(&self.index.dwarf)
    }

    pub fn tag(&self) -> DwTag {
        self.entry.tag()
    }

    pub fn name(&self) -> &'a str {
        self.declaration(gimli::DW_AT_name).map_or("", |it| name(it.unit(), &it.entry))
    }

    pub fn ty(&self) -> Option<Self> {
        self.declaration(gimli::DW_AT_type)?.follow(gimli::DW_AT_type)
    }

    /// What is inlined, and a method, have most of their attributes in another entry.
    fn declaration(&self, attribute: DwAt) -> Option<Self> {
        if self.entry.has_attr(attribute) {
            return Some(self.clone());
        }
        let origin = self.follow(gimli::DW_AT_abstract_origin);
        origin.or_else(|| self.follow(gimli::DW_AT_specification))?.declaration(attribute)
    }

    pub fn follow(&self, attribute: DwAt) -> Option<Self> {
        self.index.entry(match self.entry.attr_value(attribute)? {
            AttributeValue::UnitRef(offset) => (self.unit, offset),
            AttributeValue::DebugInfoRef(offset) => {
                let mut units = self.index.units.iter().enumerate();
                units.find_map(|(number, unit)| Some((number, offset.to_unit_offset(unit)?)))?
            }
            _ => return None,
        })
    }

    pub fn number(&self, attribute: DwAt) -> Option<u64> {
        let value = self.entry.attr(attribute)?;
        value.udata_value().or_else(|| value.sdata_value().map(i64::cast_unsigned))
    }

    /// A type's size and alignment.
    pub fn layout(&self) -> Option<(u64, u64)> {
        let alignment = self.number(gimli::DW_AT_alignment).filter(|&it| it > 0);
        self.number(gimli::DW_AT_byte_size).zip(alignment)
    }

    pub fn children(&self) -> Vec<Self> {
        let read = || {
            let mut tree = self.index.units[self.unit].entries_tree(Some(self.entry.offset()))?;
            let (mut nodes, mut children) = (tree.root()?.children(), Vec::new());
            while let Some(node) = nodes.next()? {
                children.push(Self { entry: node.entry().clone(), ..*self });
            }
            gimli::Result::Ok(children)
        };
        read().unwrap_or_default()
    }

    /// The function that has this `async` body. No other type has one.
    pub fn owner(&self) -> Option<&'a str> {
        self.index.owners.get(&(self.unit, self.entry.offset())).copied()
    }

    /// The file and the line of its declaration.
    pub fn line(&self) -> Option<(PathBuf, u32)> {
        let declaration = self.declaration(gimli::DW_AT_decl_file)?;
        let unit = declaration.unit();
        let table = unit.line_program.as_ref()?.header();
        let file = table.file(declaration.number(gimli::DW_AT_decl_file)?)?;
        let mut path = PathBuf::from(unit.comp_dir?.to_string().ok()?);
        if file.directory_index() != 0 {
            path.push(text(unit, file.directory(table)?)?);
        }
        path.push(text(unit, file.path_name())?);
        Some((path, declaration.number(gimli::DW_AT_decl_line)?.try_into().ok()?))
    }

    pub fn has_code_at(&self, address: u64) -> bool {
        let ranges = self.unit().die_ranges(&self.entry).into_iter().flatten();
        ranges.map_while(Result::ok).any(|range| (range.begin..range.end).contains(&address))
    }

    /// How to find a variable, or a function's frame, while the code at `address` runs.
    pub fn location(&self, attribute: DwAt, address: u64) -> Option<Expression<Bytes<'a>>> {
        let value = self.entry.attr_value(attribute)?;
        value.exprloc_value().or_else(|| {
            let mut list = self.unit().attr_locations(value).ok()??.map_while(Result::ok);
            list.find(|it| (it.range.begin..it.range.end).contains(&address)).map(|it| it.data)
        })
    }
}
