export { Table } from "../../runtime/frame/table.js";
