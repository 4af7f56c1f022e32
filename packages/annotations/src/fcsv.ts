const columnsLine = /^("?)[ \t]*# *columns *= */im;
const slicer3Columns = 'label,x,y,z,sel,vis';
const slicer4Columns = 'id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID';

export const isFcsv = (text: string): boolean =>
  /^[ \t"]*# *(Markups fiducial|Fiducial List|columns *=)/im.test(text);

/** Turns the comment that names the columns of a Slicer point list into a header. Lines keep their numbers. */
export function fcsvAsTable(text: string): string {
  const table = columnsLine.test(text)
    ? text.replace(columnsLine, '$1')
    : text
        .replace(/^# *Fiducial List.*/im, slicer3Columns)
        .replace(/^# *Markups fiducial.*/im, slicer4Columns);
  // Slicer 5 writes two more cells than it names.
  return table.replace(
    /([,;\t|])( *"?associatedNodeID"?)[,;\t|" ]*$/im,
    '$1$2$1position_status$1auto_created',
  );
}
